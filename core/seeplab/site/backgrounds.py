"""A picture that lies behind the drawing editor, to be traced. It has no effect on any result."""

from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from seeplab.arrays import Floats
from seeplab.site.base import Frozen, Metres, Name, Number

View = Literal["section", "plan"]
"""A section's coordinates are x and z, and a plan's are x and y."""


class Background(Frozen):
    """An image in the project's folder, placed by two of its pixels and the points of the model that they show."""

    view: View
    file: Name
    pixels: tuple[tuple[Number, Number], tuple[Number, Number]]
    """To the right of the image's top left corner, and down from it."""
    points: tuple[tuple[Metres, Metres], tuple[Metres, Metres]]

    @model_validator(mode="after")
    def _has_a_scale(self) -> Self:
        if np.hypot(*np.subtract(*self.pixels)) < 1 or np.hypot(*np.subtract(*self.points)) < 1e-3:
            raise ValueError("the image's two known points must lie apart")
        return self

    @property
    def transform(self) -> Floats:
        """The matrix (2, 3) that takes a pixel (column, row, 1) to the view's coordinates in metres.

        The image is turned and scaled evenly. A section's heights are often exaggerated, so there two points that
        lie on a slope give each axis its own scale instead.
        """
        pixels, points = np.array(self.pixels, float), np.array(self.points, float)
        seen, real = (pixels[1] - pixels[0]) * (1, -1), points[1] - points[0]
        if self.view == "section" and abs(seen).min() > 0.1 * abs(seen).max() and (seen * real > 0).all():
            linear = np.diag(real / seen)
        else:
            turn = complex(*real) / complex(*seen)
            linear = np.array([[turn.real, -turn.imag], [turn.imag, turn.real]])
        linear = linear * (1, -1)
        return np.column_stack([linear, points[0] - linear @ pixels[0]])
