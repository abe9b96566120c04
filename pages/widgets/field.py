"""A site or its water in 3-D, plan and section, with the few controls that each needs."""

from typing import Any

import numpy as np
import streamlit as st

from pages.widgets.choices import choose
from pages.widgets.scene import fingerprint, show_scene
from seeplab.figures import field as fields
from seeplab.figures.drawing.chart import Spec
from seeplab.figures.field import Cut, Field
from seeplab.figures.plan import plan
from seeplab.figures.section import section
from seeplab.site.base import Span
from seeplab.site.site import Site

VIEWS = ("3-D", "Plan", "Section")
_SOLVED = {"head": "Heads", "geology": "Geology"}


@st.fragment
def show_field(
    subject: Site | Field,
    key: str,
    *,
    view: str | None = None,
    span: Span | None = None,
    size: tuple[int, int] = (980, 470),
) -> None:
    """A solution's water, or a site's geology. `view` is the one of VIEWS to open with, and `span` fixes the heads'
    colours. `size` is roughly the room that it has, in pixels."""
    site, field = fields.parts_of(subject)
    opening = view or ("Section" if fields.slab_direction(site) else "3-D")
    controls = st.container(horizontal=True, vertical_alignment="center")
    with controls:
        view = _choice("View", dict(zip(VIEWS, VIEWS, strict=True)), f"{key} view", opening)
    flat = (size[0] - 80, size[1] - 80)  # axes and legend take the rest
    if view == "Plan":
        show_drawing(plan(subject, span=span, size=flat))
    elif view == "Section":
        with controls:
            show: Any = _choice("Show", {**_SOLVED, "pressure": "Pressures"}, f"{key} show") if field else "geology"
            cut, options = _section_controls(subject, key)
        show_drawing(section(subject, cut, show, span=span if show == "head" else None, size=flat, **options))
    else:
        looks = {**_SOLVED, "inside": "Flow paths"} if field else {"geology": "Cut away", "inside": "See through"}
        with controls:
            look = _choice("Show", looks, f"{key} look")
            corner = None if look == "inside" or fields.slab_direction(site) else _corner(site, key)
        show_scene(subject, key, look, corner, span, size[1])


def show_drawing(spec: Spec) -> None:
    """A plan or a section, which grows in a window that is both wider and higher than a laptop's."""
    # Not from the chart's own width: that depends on its height in turn, and the layout would never settle.
    growth = f"clamp(min(containerSize()[0] / {spec['width'] + 80}, windowSize()[1] / 768), 1, 2)"
    height = {"name": "height", "expr": f"max(height, round({spec['height']} * {growth}))"}  # full screen has its own
    st.vega_lite_chart(spec=spec | {"params": [height]}, width="stretch")


def _choice(label: str, options: dict[str, str], key: str, default: str | None = None) -> Any:
    return choose(
        st.segmented_control,
        label,
        options,
        default=default,
        required=True,
        format_func=options.__getitem__,
        key=key,
        label_visibility="collapsed",
    )


def _position(label: str, span: Span, start: float, key: str) -> float:
    step = float(10 ** np.floor(np.log10(fields.length(span) / 100)))
    start = float(np.clip(start, *span))
    digits = f"%.{max(-int(np.log10(step)), 0)}f m"
    ends: dict[str, Any] = {"min_value": float(span[0]), "max_value": float(span[1])}
    return float(choose(st.slider, label, key=key, default=start, step=step, format=digits, **ends))


def _corner(site: Site, key: str) -> tuple[float, float]:
    x, y = fields.default_corner(site) or fields.focus(site)
    with st.popover("Move the cut", icon=":material/content_cut:"):
        return (
            _position("Cut away beyond x", site.domain.x, x, f"{key} corner x"),
            _position("and before y", site.domain.y, y, f"{key} corner y"),
        )


def _section_controls(subject: Site | Field, key: str) -> tuple[Cut, dict[str, Any]]:
    site = fields.parts_of(subject)[0]
    along = _choice("Direction", {"x": "Along x", "y": "Along y"}, f"{key} along", fields.default_cut(site).along)
    cut = fields.default_cut(site, along)
    with st.popover("Move the section", icon=":material/content_cut:"):
        at = _position(f"At {cut.other}", getattr(site.domain, cut.other), cut.at, f"{key} at {along}")
        stretch = choose(
            st.select_slider, "Vertical exaggeration", ["Automatic", 1, 2, 5, 10], key=f"{key} exaggeration"
        )
        traced = hasattr(subject, "flux_at") and choose(
            st.toggle, "Flow paths, projected", key=f"{key} paths", default=False
        )
    paths = _paths(fingerprint(subject), subject) if traced else ()
    return Cut(along, at), {"exaggeration": stretch if isinstance(stretch, int) else None, "paths": paths}


@st.cache_data(max_entries=16, show_spinner=False)
def _paths(identity: str, _flow: Any) -> list[Any]:
    from seeplab.figures.paths import flow_paths

    return flow_paths(_flow)
