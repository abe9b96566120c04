"""Charts of the design checks, and of what more grout buys."""

from collections.abc import Sequence

import altair as alt
import numpy as np
import pandas as pd

from seeplab.assessment.grouting import Search
from seeplab.assessment.limits import Verdict
from seeplab.figures.design import VOLUME, scheme_names
from seeplab.figures.theme import ACCENT, BAD, DEFAULT_UNITS, MUTED, DisplayUnits

_VERDICTS = ["Meets every limit", "Exceeds a limit"]


def check_chart(verdicts: Sequence[Verdict]) -> alt.LayerChart:
    """Each result as a share of its limit, with its 95% interval after an inversion."""
    rows = []
    for each in verdicts:
        ends = (np.nan, np.nan) if each.draws is None else np.quantile(each.draws, (0.025, 0.975))
        rows.append(
            (each.name, ACCENT if each.passed else BAD, *np.array([each.value, *ends]) * 100 / each.limit.value)
        )
    frame = pd.DataFrame(rows, columns=["Check", "colour", "share", "low", "high"])
    title = "Share of the limit (%)" + ", with its 95% interval" * bool(frame["low"].notna().any())
    x = alt.X(
        "share:Q",
        title=title,
        scale=alt.Scale(domain=[0, 1.05 * float(frame[["share", "high"]].max().clip(100).max())]),
        axis=alt.Axis(tickCount=8),
    )
    y = alt.Y("Check:N", title=None, sort=list(frame["Check"]), axis=alt.Axis(labelLimit=220, minExtent=100))
    bars = alt.Chart(frame).mark_bar(size=18, opacity=0.7)
    limit = alt.Chart(pd.DataFrame({"share": [100]})).encode(x)
    layers = [
        bars.encode(x, y, alt.Color("colour:N", scale=None), tooltip=[alt.Tooltip("share:Q", format=".1f", title="%")]),
        alt.Chart(frame.dropna()).mark_rule(color=MUTED, size=3).encode(alt.X("low:Q", title=title), y, x2="high:Q"),
        limit.mark_rule(color=BAD, strokeDash=[5, 3]),
        limit.mark_text(text="Limit", color=BAD, y=-7),
    ]
    return alt.LayerChart(layer=layers, height=alt.Step(30))


def trade_off_chart(search: Search, units: DisplayUnits = DEFAULT_UNITS) -> alt.LayerChart:
    """The least flow that each volume of grout can buy, as previewed, with the schemes that were solved."""
    limit, front = search.present.verdicts[0].limit, search.front
    unit, names = limit.column.unit, scheme_names(search)
    curve = pd.DataFrame({"volume": search.volumes[front], "flow": units.convert(search.figures[front, 0], unit)})
    solved = pd.DataFrame(
        {
            "volume": [each.volume for each in search.solved],
            "flow": [units.convert(each.verdicts[0].value, unit) for each in search.solved],
            "verdict": [_VERDICTS[not each.passed] for each in search.solved],
            "Scheme": names,
        }
    )
    title = units.label(limit.column.name, unit)
    x = alt.X("volume:Q", title=VOLUME, scale=alt.Scale(zero=False, padding=30), axis=alt.Axis(tickCount=7))
    y = alt.Y("flow:Q", title=title, scale=alt.Scale(zero=False, padding=20), axis=alt.Axis(tickCount=6))
    legend = alt.Legend(title=None, orient="top", labelLimit=260)
    kinds = ["Best for its volume (preview)", *_VERDICTS]
    colour = alt.Color("verdict:N", scale=alt.Scale(domain=kinds, range=[MUTED, ACCENT, BAD]), legend=legend)
    shapes = alt.Scale(domain=kinds, range=["M-1,-.25h2v.5h-2z", "circle", "cross"])
    tips = [
        "Scheme:N",
        alt.Tooltip("volume:Q", title=VOLUME, format=",.0f"),
        alt.Tooltip("flow:Q", title=title, format=".4~r"),
    ]
    dots = alt.Chart(solved).mark_point(filled=True, size=120, opacity=1)
    labelled = alt.Chart(solved[~solved["Scheme"].str.startswith("Trial")])
    above = alt.expr("datum.Scheme == 'Present' ? -15 : 17")
    allowed = alt.Chart(pd.DataFrame({"flow": [units.convert(limit.value, unit)]})).encode(y)
    layers = [
        alt.Chart(curve).mark_line(color=MUTED).encode(x, y),
        dots.encode(x, y, colour, alt.Shape("verdict:N", scale=shapes, legend=legend), tooltip=tips),
        labelled.mark_text(color=ACCENT, fontWeight=600, fontSize=12, align="right", dx=8, dy=above).encode(
            x, y, text="Scheme:N"
        ),
    ]
    if limit.value <= 2 * search.figures[front, 0].max():  # a distant limit would flatten the curve
        layers.append(allowed.mark_rule(color=BAD, strokeDash=[5, 3]))
        layers.append(allowed.mark_text(text="Limit", color=BAD, align="right", x="width", dy=-7))
    return alt.LayerChart(layer=layers, height=320)
