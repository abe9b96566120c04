"""Charts of a solved stage: the leakage, the uplift diagram, the tunnel's profiles, series in time, the mesh check."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from seeplab.arrays import Floats
from seeplab.figures.findings import FLOW, Findings
from seeplab.figures.theme import ACCENT, DEFAULT_UNITS, MUTED, DisplayUnits, colour_scale, material_colours, number
from seeplab.site import layout
from seeplab.site.site import Site
from seeplab.steps.mesh_check import MeshCheck

_FRAME: dict[str, Any] = {"height": 210, "autosize": {"type": "fit-x", "contains": "padding"}}
"""The height is the plot's own, so that a long legend does not squeeze it."""
_MOST_SERIES = 10


def _legend(columns: int = 2) -> alt.Legend:
    return alt.Legend(title=None, orient="bottom", columns=columns, labelLimit=200)


def leakage_chart(parts: pd.DataFrame, units: DisplayUnits = DEFAULT_UNITS) -> alt.Chart:
    """Of `Findings.leakage_parts`."""
    rows = parts.iloc[:-1]
    data = pd.DataFrame({"part": rows["Part"], "through": rows["Through"], "flow": units.convert(rows[FLOW], "m³/d")})
    title = f"Flow ({units.flow})"
    return (
        alt.Chart(data, title="Where the leakage passes", **_FRAME)
        .properties(height=alt.Step(56))
        .mark_bar()
        .encode(
            x=alt.X("flow:Q", title=title),
            y=alt.Y("part:N", title=None, sort=None),
            color=alt.Color("through:N", scale=colour_scale(data["through"]), legend=_legend()),
            tooltip=[alt.Tooltip("through:N", title="Through"), alt.Tooltip("flow:Q", title=title, format=".3~r")],
        )
    )


def uplift_chart(findings: Findings) -> Any:
    """Pressure on the base, drawn downwards as on a dam's drawings, against a straight fall from heel to toe."""
    if (uplift := findings.uplift) is None:
        return None
    names = ["Computed", "Straight from heel to toe"]
    straight = pd.DataFrame({"x": uplift.x[[0, -1]], "p": [uplift.pressure[0], uplift.tailwater], "line": names[1]})
    computed = pd.DataFrame({"x": uplift.x, "p": uplift.pressure, "line": names[0]})
    x = alt.X("x:Q", title="x (m)", scale=alt.Scale(zero=False, nice=False))
    y = alt.Y("p:Q", title="Pressure head (m)", scale=alt.Scale(reverse=True))
    colour = alt.Color("line:N", scale=alt.Scale(domain=names, range=[ACCENT, MUTED]), legend=_legend())
    site = findings.solution.site
    parts: tuple[Any, ...] = (*site.curtains, *site.drains)
    marks = {each.name: each.x for each in parts if uplift.x[0] <= each.x <= uplift.x[-1]}
    return alt.layer(
        alt.Chart(computed).mark_area(opacity=0.25, color=ACCENT).encode(x, y),
        alt.Chart(computed).mark_line().encode(x, y, colour),
        alt.Chart(straight).mark_line(strokeDash=[5, 4]).encode(x, y, colour),
        *_rules(marks),
        title=f"Uplift at y = {number(uplift.y, 'm', 2)}: {number(uplift.force, 'kN/m')}",
        **_FRAME,
    )


def _rules(marks: dict[str, float]) -> list[alt.Chart]:
    base = alt.Chart(pd.DataFrame({"x": list(marks.values()), "name": list(marks)})).encode(x="x:Q")
    text = base.mark_text(color=MUTED, angle=270, align="left", baseline="top", dx=4, dy=3, limit=170, y="height")
    return [base.mark_rule(color=MUTED, strokeDash=[2, 3]), text.encode(text="name:N")] if marks else []


def _reaches(site: Site) -> alt.Chart:
    """The faults and the grouted reach, as tints behind a profile along the tunnel."""
    colours = material_colours(site)
    spans = {fault.name: (layout.fault_crossing(site, fault), colours[fault.material]) for fault in site.faults}
    if site.tunnel and site.tunnel.grout:
        spans = {"Grouted reach": (layout.grouted_reach(site), colours[site.tunnel.grout.material])} | spans
    rows = [(name, *span, colour) for name, (span, colour) in spans.items() if span]
    data = pd.DataFrame(rows, columns=["name", "x", "end", "colour"])
    scale = alt.Scale(domain=list(data["name"]), range=list(data["colour"]))
    fill = alt.Fill("name:N", scale=scale, legend=_legend(1))
    return alt.Chart(data).mark_rect(opacity=0.16, clip=True).encode(x="x:Q", x2="end:Q", fill=fill)


def tunnel_charts(findings: Findings) -> list[Any]:
    """The inflow, and the water pressures, along the axis."""
    if (table := findings.along_tunnel()) is None:
        return []
    site = findings.solution.site
    face = _rules({"Face": site.tunnel.face} if site.tunnel else {})
    pressures = table.drop(columns=table.columns[1])
    pressures.columns = [table.columns[0], *(h.removeprefix("Pressure head ").capitalize() for h in table.columns[2:])]
    plots = {
        "Inflow along the tunnel": _lines(table.iloc[:, :2], table.columns[1], True, site.domain.x),
        "Water pressure along the tunnel": _lines(pressures, "Pressure head (m)", True, site.domain.x),
    }
    return [
        alt.layer(_reaches(site), lines, *face, title=title, **_FRAME).resolve_legend(
            color="independent", fill="independent"
        )
        for title, lines in plots.items()
    ]


def _lines(table: pd.DataFrame, title: str, zero: bool, domain: Any = alt.Undefined) -> Any:
    """The first column against each of the others, whose headers end with their unit."""
    names = [header.rpartition(" (")[0] for header in table.columns[1 : _MOST_SERIES + 1]]
    rows = table.iloc[:: -(-len(table) // 450)]
    data = pd.concat(
        pd.DataFrame({"x": rows.iloc[:, 0], "value": rows.iloc[:, i], "name": name}) for i, name in enumerate(names, 1)
    )
    return (
        alt.Chart(data)
        .mark_line()
        .encode(
            x=alt.X("x:Q", title=table.columns[0], scale=alt.Scale(domain=domain, nice=False, zero=False)),
            y=alt.Y("value:Q", title=title, scale=alt.Scale(zero=zero)),
            color=alt.Color(
                "name:N",
                scale=colour_scale(names),
                legend=_legend(1 + (len(names) > 2)) if names != [title.rpartition(" (")[0]] else None,
            ),
            tooltip=[alt.Tooltip("name:N", title="Series"), alt.Tooltip("value:Q", title=title, format=",.5~r")],
        )
    )


def series_chart(table: pd.DataFrame, title: str, now: float | None = None, units: DisplayUnits = DEFAULT_UNITS) -> Any:
    """One of the tables of a `Course`, with a rule at the time `now`."""
    unit = table.columns[1].rpartition(" (")[2].removesuffix(")")
    shown = pd.concat([table.iloc[:, :1], units.convert(table.iloc[:, 1:], unit)], axis="columns")
    quantity = "Level" if unit == "m" else table.columns[1].rpartition(" (")[0] if table.shape[1] == 2 else "Flow"
    if (count := table.shape[1] - 1) > _MOST_SERIES:
        title += f" (the first {_MOST_SERIES} of {count})"
    lines = _lines(shown, units.label(quantity, unit), zero=unit != "m")
    return alt.layer(lines, *_rules({} if now is None else {"": now}), title=title, **_FRAME)


def mesh_charts(check: MeshCheck) -> list[Any]:
    """The outputs against the nodes, borehole levels apart from the others, and the pressure above a tunnel's crown."""
    kinds = sorted({column.kind == "level" for column in check.values}, reverse=True)
    return [*(_convergence(check, levels) for levels in kinds), *([crown_chart(check.crown)] if check.crown else [])]


def _convergence(check: MeshCheck, levels: bool) -> alt.Chart:
    changes = {
        column.name: (np.array(own) - own[-1]) / (1 if levels else max(map(abs, own)) / 100)
        for column, own in check.values.items()
        if (column.kind == "level") == levels
    }
    names, nodes = sorted(changes, key=lambda name: -np.ptp(changes[name]))[:_MOST_SERIES], list(check.nodes.values())
    rows = [(name, *point) for name in names for point in zip(nodes, changes[name], strict=True)]
    title = f"Difference from the finest mesh ({'m' if levels else '%'})"
    scale = alt.Scale(type="log", nice=False, padding=24)
    data = pd.DataFrame(rows, columns=["name", "nodes", "change"])
    return (
        alt.Chart(data, title="Borehole levels" if levels else "Flows and other results", **_FRAME)
        .mark_line(point=True)
        .encode(
            alt.X("nodes:Q", title="Nodes", scale=scale, axis=alt.Axis(values=nodes, format=",")),
            alt.Y("change:Q", title=title),
            alt.Color("name:N", scale=colour_scale(names), legend=_legend()),
            tooltip=[alt.Tooltip("name:N", title="Output"), alt.Tooltip("change:Q", title=title, format=".3~r")],
        )
    )


def crown_chart(crown: dict[str, tuple[Floats, Floats]]) -> Any:
    """The pressure above a tunnel's crown on each mesh of a mesh check."""
    x = np.unique(np.concatenate([stations for stations, _ in crown.values()]))
    table = pd.DataFrame({"x (m)": x} | {f"{mesh} (m)": np.interp(x, *profile) for mesh, profile in crown.items()})
    return _lines(table, "Pressure head (m)", zero=True).properties(title="Pressure above the crown", **_FRAME)
