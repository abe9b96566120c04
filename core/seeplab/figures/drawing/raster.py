"""A drawing as pixels."""

import numpy as np
from PIL import Image, ImageColor, ImageDraw

from seeplab.figures.drawing.shapes import Item, Shape
from seeplab.site.base import Span

_OVERSAMPLING = 2


def picture(items: list[Item], across: Span, up: Span, size: tuple[int, int], background: str) -> Image.Image:
    """The areas and lines among `items`."""
    wide, high = (_OVERSAMPLING * side for side in size)
    image = Image.new("RGB", (wide, high), background)
    pen = ImageDraw.Draw(image, "RGBA")
    scale = np.array([wide / (across[1] - across[0]), -high / (up[1] - up[0])])
    for shape in items:
        if not isinstance(shape, Shape) or shape.style.symbol:
            continue
        style, points = shape.style, ((shape.points - (across[0], up[1])) * scale).ravel().tolist()
        if style.fill:
            pen.polygon(points, _ink(style.fill, style.opacity))
        if style.stroke:
            pen.line(points, _ink(style.stroke, style.opacity), round(style.width * _OVERSAMPLING))
    return image.reduce(_OVERSAMPLING)


def _ink(colour: str, opacity: float) -> tuple[int, ...]:
    return (*ImageColor.getrgb(colour), round(255 * opacity))
