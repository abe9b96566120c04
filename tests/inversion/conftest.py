"""A strip of soils in series between two rivers, whose heads and flow have a closed form."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pytest
from scipy.stats import qmc

from seeplab.columns import Column
from seeplab.inversion import fitting
from seeplab.inversion.fit import Method
from seeplab.inversion.problem import InverseProblem, ParameterSpace
from seeplab.inversion.uncertainty import quantify_uncertainty
from seeplab.observation import Observation, Probe
from seeplab.surrogates import registry
from seeplab.table import Table


@dataclass
class Formula:
    """A forward model from `formula`, which maps {name: value or array} to {output: value or array}."""

    formula: object
    unknowns: tuple
    outputs: tuple
    runs: int = 25

    def evaluate(self, values, probes):
        found = self.formula(values)
        return np.array([found[probe.output] for probe in probes])

    def jacobian(self, values, probes, unknowns):
        """Exact, by a complex step."""
        steps = [{**values, name: values[name] * (1 + 1e-20j)} for name in unknowns]
        return np.array([self.evaluate(step, probes).imag * 1e20 for step in steps]).T

    @cached_property
    def table(self):
        space = ParameterSpace(self.unknowns)
        frame = pd.DataFrame(space.values(qmc.LatinHypercube(len(space), rng=3).random(self.runs)), columns=space.names)
        return Table(frame.assign(**self.formula(frame)), self.unknowns + self.outputs, np.arange(self.runs))

    @cached_property
    def process(self):
        return registry.fit("GP", self.table, [column.name for column in self.outputs])

    def problem(self, truth, sds, **changes):
        """Exact readings of the outputs in `sds`. `changes` holds fields to replace, by output."""
        exact = self.formula(truth)
        readings = [Observation(n, n, float(exact[n]), sd, probe=Probe(n, "Natural")) for n, sd in sds.items()]
        return InverseProblem.of(
            ParameterSpace.of(self.table),
            self.outputs,
            [replace(each, **changes.get(each.name, {})) for each in readings],
        )

    def fit(self, problem, checked=True, surrogate=None, seed=1):
        method = Method("GP", budget=900, seed=seed)
        searched = surrogate or self.process
        found = fitting.search(problem, searched, method)
        return fitting.fit(problem, method, found, searched, self.process, self if checked else None)

    def invert(self, problem, checked=True):
        return quantify_uncertainty(self.fit(problem, checked), self if checked else None)


def heads_and_flow(values):
    """Three soils, each 100 m long, from a head of 20 m to one of 0. B150 stands at x = 150."""
    resistance = [100 / values[name] for name in "abc"]
    flux = 20 / sum(resistance)
    lost = {x: sum(r * np.clip(x / 100 - i, 0, 1) for i, r in enumerate(resistance)) for x in range(25, 300, 25)}
    return {f"B{x}": 20 - flux * r for x, r in lost.items()} | {"Flow": flux * 86400e3}


@pytest.fixture(scope="session")
def formula():
    return Formula


@pytest.fixture(scope="session")
def strip():
    """The soil d lies beside the strip, and carries no water."""
    unknowns = tuple(Column(name, "m/s", "unknown", "conductivity", True, (1e-7, 1e-5)) for name in "abcd")
    levels = tuple(Column(f"B{x}", "m", kind="level") for x in range(25, 300, 25))
    return Formula(heads_and_flow, unknowns, (*levels, Column("Flow", "m³/d", kind="flow", log=True)), runs=60)


@pytest.fixture
def imported(tmp_path):
    """A project without a site, whose one reading is that of a rock of 3e-6 m/s."""
    rows = [f"{k},{10 - np.log10(k)}" for k in np.geomspace(1e-7, 1e-5, 15)]
    (tmp_path / "runs.csv").write_text("\n".join(["Rock (m/s),B1 (m)", *rows]))
    (tmp_path / "project.toml").write_text(
        'results = "runs.csv"\n'
        'columns = [{ name = "Rock", role = "unknown" }, { name = "B1", role = "output" }]\n'
        f'readings = [{{ of = "B1", value = {10 - np.log10(3e-6)}, sd = 0.02 }}]\n'
    )
    return tmp_path
