"""What a solved stage says to an engineer: one sentence, a few figures, and tables. Screens and report share them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from seeplab.arrays import Floats
from seeplab.figures.field import plan_grid
from seeplab.figures.story import BestEstimate, KeyFigure
from seeplab.figures.theme import DEFAULT_UNITS, DisplayUnits, level, number, time_unit
from seeplab.results import conduits, dams, sections, tunnels
from seeplab.results.outputs import declared
from seeplab.results.solution import Solution
from seeplab.results.transient import History
from seeplab.units import DAY, SIZE

FLOW = "Flow (m³/d)"
_BUDGET_NAMES = {
    "recharge": "Recharge",
    "seepage": "Seepage at the surface",
    "tunnel": "Tunnel",
    "storage": "Storage",
}
_LABELS = {"grouted_inflow": "In the grouted reach", "worst_inflow": "In the worst reach"}
_Output = tuple[str, float, str, str | None]
"""An output's id, value and unit, and what it means."""


@dataclass(frozen=True, eq=False)
class Findings:
    """Each table is None where it does not apply. Flows are in m³/d."""

    solution: Solution
    estimates: Mapping[str, BestEstimate] | None = None
    """By the output's id. They take the place of the solution's own values in the summary and the key figures.

    If they are given, a figure without one says that it is of this mesh.
    """

    @cached_property
    def leakage(self) -> dams.Leakage | None:
        return dams.leakage(self.solution)

    @cached_property
    def gradients(self) -> dict[str, float]:
        return dams.curtain_gradients(self.solution)

    @cached_property
    def exit(self) -> dams.ExitGradient | None:
        return dams.exit_gradient(self.solution)

    @cached_property
    def uplift(self) -> dams.Uplift | None:
        return dams.uplift(self.solution)

    @cached_property
    def inflow(self) -> tunnels.TunnelInflow | None:
        return tunnels.inflow(self.solution) if self.solution.site.tunnel else None

    @cached_property
    def flows(self) -> dict[str, float]:
        """The budget's net inflows in m³/s. Water at rest has none, whatever round-off leaves."""
        flows = {name: flow for name, flow in self.solution.flows.items() if flow}
        return flows if sum(map(abs, flows.values())) > 2e-4 * self.solution.budget_scale else {}

    @property
    def throughflow(self) -> float:
        return sum(flow for flow in self.flows.values() if flow > 0)

    @property
    def closure(self) -> str:
        return _percent(self.solution.balance_error)

    def summary(self, units: DisplayUnits = DEFAULT_UNITS) -> str:
        stated = {figure.label: figure.value for figure in self.key_figures(units)}
        if self.inflow:
            return f"The tunnel takes in {stated['Inflow']}, or {stated['Inflow per metre dug']} over the length dug."
        if leakage := self.leakage:
            passing = f"{stated['Leakage']} passes the line of the dam"
            if not leakage.drains:
                return f"{passing}."
            site, drained = self.solution.site, units.text(sum(leakage.drains.values()), "m³/s")
            outlets = " and ".join(kind for kind in ("drains", "galleries") if getattr(site, kind))
            if self.estimates:
                return f"{passing}, as a best estimate. The {outlets} take {drained} on this mesh."
            return f"{passing}, and the {outlets} take {drained}."
        if not (flows := self.flows):
            return "The water is at rest, and nothing enters or leaves the ground."
        source, outlet = (budget_name(pick(flows, key=flows.__getitem__)) for pick in (max, min))
        moving = units.text(self.throughflow, "m³/s")
        return f"{moving} moves through the ground; the largest source is “{source}” and the largest outlet “{outlet}”."

    def key_figures(self, units: DisplayUnits = DEFAULT_UNITS) -> list[KeyFigure]:
        """The most telling first. One that has an estimate shows that, with its interval."""
        figures, names = [], {output.id: output.name for output in declared(self.solution.site)} | _LABELS
        for output, computed, unit, about in (*self._tunnel_outputs(), *self._dam_outputs()):
            value, note = computed, None if self.estimates is None else "on this mesh"
            if estimate := self._estimate(output):
                # A check is of the magnitude, whichever way the water runs.
                sign = -1 if computed * estimate.value < 0 and min(estimate.interval) >= 0 else 1
                low, high = sorted(units.convert(sign * end, unit) for end in estimate.interval)
                value, note = sign * estimate.value, f"95%: {number(low)} to {number(high)}"
            figures.append(KeyFigure(names[output], units.text(value, unit), about, note))
        return [*figures, *self._general_figures(units)]

    def _estimate(self, output: str) -> BestEstimate | None:
        known = self.estimates or {}
        if output == "inflow_per_metre" and self.inflow and (total := known.get("outflow:tunnel")):
            share = self.inflow.per_metre / self.inflow.total if self.inflow.total else 0.0
            return BestEstimate(share * total.value, (share * total.interval[0], share * total.interval[1]))
        return known.get(output)

    def _tunnel_outputs(self) -> Iterator[_Output]:
        if (inflow := self.inflow) is None:
            return
        yield "outflow:tunnel", inflow.total * DAY, "m³/d", "Through the wall and the face."
        yield "inflow_per_metre", inflow.per_metre * DAY, "m³/(m·d)", None
        if inflow.grouted is not None:
            yield "grouted_inflow", inflow.grouted * DAY, "m³/(m·d)", "The inflow for each metre of it dug."
        if worst := inflow.worst_reach:
            about = f"The inflow for each metre from x = {worst.start:g} to {worst.end:g} m, where it is highest."
            yield "worst_inflow", worst.per_metre * DAY, "m³/(m·d)", about
        yield "inflow_near_face", inflow.near_face * DAY, "m³/d", "The face and the last 10 m of wall."
        if inflow.ring_pressure is not None:
            about = "The highest pressure head on its outer face, along the length dug."
            yield "ring_pressure", inflow.ring_pressure, "m", about

    def _dam_outputs(self) -> Iterator[_Output]:
        if self.leakage:
            yield "leakage", self.leakage.total * DAY, "m³/d", "All that passes the line of the dam."
        if self.gradients:
            about = "The mean through the curtain's thickness, where that is steepest."
            yield "curtain_gradient", max(self.gradients.values()), "", about
        if self.exit:
            about = f"Where water leaves the ground, averaged over {number(self.exit.length, 'm', 2)}."
            yield "exit_gradient", self.exit.value, "", about
        if self.uplift:
            yield "uplift", self.uplift.force, "kN/m", "On the dam's base, per metre of dam."

    def _general_figures(self, units: DisplayUnits) -> Iterator[KeyFigure]:
        if not self.leakage:  # a sum of net flows can be less than the leakage, and would seem to contradict it
            yield KeyFigure("Flow through the site", units.text(self.throughflow, "m³/s"), "The budget's net inflows.")
        about = "What inflow and outflow differ by, as a share of the inflow."
        yield KeyFigure("Budget error", self.closure.replace("under ", "<"), about)
        yield KeyFigure("Mesh", f"{self.solution.nodes:,} nodes")

    def budget(self) -> pd.DataFrame:
        rows = [(budget_name(name), max(flow * DAY, 0.0), max(-flow * DAY, 0.0)) for name, flow in self.flows.items()]
        rows.append(("Total", sum(row[1] for row in rows) + 0.0, sum(row[2] for row in rows) + 0.0))
        return pd.DataFrame(rows, columns=["Where", "Into the ground (m³/d)", "Out of the ground (m³/d)"])

    def levels(self, measured: bool = False) -> pd.DataFrame | None:
        """The boreholes. Their `measured` levels belong beside those of the natural stage only."""
        holes = self.solution.site.boreholes
        computed = [self.solution.levels[hole.name] for hole in holes]
        frame = pd.DataFrame({"Borehole": [hole.name for hole in holes], "Level (m)": np.array(computed, float)})
        if measured and any(isinstance(hole.measured, float) for hole in holes):
            frame["Measured (m)"] = [hole.measured if isinstance(hole.measured, float) else np.nan for hole in holes]
            frame["Difference (m)"] = frame["Level (m)"] - frame["Measured (m)"]
        if None in computed:
            frame["Note"] = [
                "No water reaches it" if hole.name in self.solution.unreached else "Dry" if value is None else ""
                for hole, value in zip(holes, computed, strict=True)
            ]
        return frame if holes else None

    def leakage_parts(self) -> pd.DataFrame | None:
        """Through and past the curtain in each bank and the riverbed, with the total."""
        if (leakage := self.leakage) is None:
            return None
        rows = [
            (bank, path, flow * DAY, self.gradients.get(bank, np.nan) if path == dams.PATHS[0] else np.nan)
            for (bank, path), flow in leakage.parts.items()
        ]
        rows.append(("Total", "", leakage.total * DAY, np.nan))
        frame = pd.DataFrame(rows, columns=["Part", "Through", FLOW, "Curtain gradient"])
        frame.insert(3, "Share (%)", 100 * frame[FLOW] / (leakage.total * DAY) if leakage.total else np.nan)
        return frame.dropna(axis="columns", how="all")

    def leakage_sources(self) -> pd.DataFrame | None:
        """The budget of the ground upstream of the dam's line, whose sum is the leakage."""
        if (leakage := self.leakage) is None:
            return None
        rows = [(budget_name(name), flow * DAY) for name, flow in leakage.upstream.items() if flow]
        total = ("Total", sum(leakage.upstream.values()) * DAY)
        return pd.DataFrame([*rows, total], columns=["Upstream of the dam", "Net inflow (m³/d)"])

    def drains(self) -> pd.DataFrame | None:
        return _flows("Drain", self.leakage.drains if self.leakage else {})

    @cached_property
    def sections(self) -> pd.DataFrame | None:
        return _flows("Section", sections.section_flows(self.solution))

    def conduits(self, darcy: Solution | None = None) -> pd.DataFrame | None:
        """With `darcy`, the same stage under laminar flow only, also how far each conduit is from that."""
        found = conduits.conduit_flows(self.solution)
        frame = pd.DataFrame(
            [
                (each.name, each.flow * DAY, each.discharge * DAY, each.reynolds, each.regime.capitalize())
                for each in found
            ],
            columns=["Conduit", "Largest flow (m³/d)", "Discharge at the surface (m³/d)", "Reynolds number", "Regime"],
        )
        if darcy and found:
            laminar = pd.Series([each.flow * DAY for each in conduits.conduit_flows(darcy)])
            frame["By Darcy's law (m³/d)"] = laminar
            frame["Difference (%)"] = 100 * (frame["Largest flow (m³/d)"] / laminar.where(laminar != 0) - 1)
        return frame if found else None

    @property
    def is_darcian(self) -> bool:
        """Whether the model holds nothing that can depart from Darcy's law."""
        site = self.solution.site
        open_pipes = any(conduit.material is None for conduit in site.conduits)
        return not open_pipes and not any(site.materials[name].forchheimer for name in site.used_materials)

    def departure(self, darcy: Solution, units: DisplayUnits = DEFAULT_UNITS) -> str:
        """How far the whole result is from Darcy's."""
        laminar, real = (units.text(each.throughflow, "m³/s") for each in (Findings(darcy), self))
        shift = level(float(abs(self.solution.head - darcy.head).max()))
        return f"By Darcy's law alone {laminar} would pass instead of {real}, and heads would differ by up to {shift}."

    def closed_form(self) -> pd.DataFrame | None:
        if (inflow := self.inflow) is None:
            return None
        totals = np.array([inflow.total, inflow.closed_form], float) * DAY
        frame = {"Method": ["Finite elements", "Closed form, summed along the axis"], "Inflow (m³/d)": totals}
        return pd.DataFrame(
            frame | {"Difference (%)": [np.nan, 100 * (totals[1] / totals[0] - 1) if totals[0] else np.nan]}
        )

    def along_tunnel(self) -> pd.DataFrame | None:
        if (inflow := self.inflow) is None:
            return None
        profile = {"x (m)": inflow.x, "Inflow (m³/(m·d))": inflow.profile * DAY}
        pressures = {"Pressure head above the crown (m)": inflow.crown, "Pressure head on the ring (m)": inflow.ring}
        return pd.DataFrame(profile | pressures).dropna(axis="columns", how="all")

    def suction(self) -> str | None:
        """A warning, where the assumption of saturated ground fails."""
        if self.inflow is None or self.inflow.suction == 0:
            return None
        return (
            f"The pressure head falls to {level(self.inflow.suction)}. Real ground would drain there, whereas the "
            "model keeps it saturated, so the inflow is overstated. Sections show the zone of suction in orange."
        )

    def under_dam(self) -> pd.DataFrame | None:
        if (uplift := self.uplift) is None:
            return None
        return pd.DataFrame({"x (m)": uplift.x, "Pressure head (m)": uplift.pressure})


def _percent(error: float) -> str:
    return "under 0.001%" if error < 1e-5 else f"{number(100 * error, digits=2)}%"


def budget_name(name: str) -> str:
    return _BUDGET_NAMES.get(name, name)


def _flows(subject: str, flows: dict[str, float]) -> pd.DataFrame | None:
    return pd.DataFrame({subject: list(flows), FLOW: np.array(list(flows.values())) * DAY}) if flows else None


@dataclass(frozen=True, eq=False)
class Course:
    """A stage that runs in time. Each table has the time first, then one column a series."""

    history: History

    @property
    def time_unit(self) -> str:
        return time_unit(self.history.times[-1])

    @property
    def times(self) -> Floats:
        return np.asarray(self.history.times) / SIZE[self.time_unit]

    @property
    def closure(self) -> str:
        return _percent(self.history.balance_error)

    def _table(self, series: dict[str, Floats], unit: str) -> pd.DataFrame | None:
        columns = {f"{name} ({unit})": values for name, values in series.items()}
        return pd.DataFrame({f"Elapsed time ({self.time_unit})": self.times} | columns) if series else None

    def hydrographs(self) -> pd.DataFrame | None:
        return self._table(self.history.levels, "m")

    def flows(self) -> pd.DataFrame | None:
        flows = {budget_name(name): flow * DAY for name, flow in self.history.flows.items() if np.any(flow)}
        return self._table(flows, "m³/d")

    @cached_property
    def leakage(self) -> pd.DataFrame | None:
        found = [dams.leakage(self.history.solution(step)) for step in range(len(self.times))]
        totals = np.array([np.nan if each is None else each.total * DAY for each in found])
        return self._table({"Leakage": totals} if np.isfinite(totals).any() else {}, "m³/d")

    @cached_property
    def head_span(self) -> tuple[float, float]:
        """The heads of the saturated ground over the whole run, for one colour scale."""
        moments = [self.history.at(time) for time in np.linspace(0, self.history.times[-1], 7)]
        heads = np.concatenate([each.head[each.site.saturated | (each.pressure >= 0)] for each in moments])
        if not (site := moments[0].site).saturated:  # water perched on a hilltop would stretch the scale
            tables = np.array([each.water_table(*plan_grid(site, 24)) for each in moments])
            heads = np.minimum(heads, np.nanmax(tables))
        return (float(heads.min()), float(heads.max())) if heads.size else (0.0, 1.0)
