"""The cache's key changes with all that changes the flow, and with nothing that is declared not to."""

import numpy as np
import pytest

from seeplab.geometry.surfaces import Terrain
from seeplab.results.steady import solve
from seeplab.results.transient import simulate
from seeplab.sampling.sweep import state_key
from seeplab.site.geology import Zone
from seeplab.verification.problem import block, ends


@pytest.fixture
def data():
    data = block([0, 40], 20, 1e-6) | ends(18, 12) | {"mesh": {"size": 5}}
    data["materials"] |= {"clay": {"k": "1e-8 m/s"}, "spare": {"k": "1e-7 m/s"}}
    return data | {"zones": [{"material": "clay", "x": [10, 20]}]}


@pytest.mark.parametrize(
    ("material", "change", "counts"),
    [
        ("clay", {"decay": 0.01}, True),
        ("clay", {"k": "2e-8 m/s"}, True),
        ("clay", {"range": ["1e-9 m/s", "1e-7 m/s"]}, False),
        ("clay", {"specific_yield": 0.1}, False),
        ("spare", {"k": "2e-8 m/s"}, False),
    ],
)
def test_a_material_counts_by_what_acts_on_the_flow(data, site_of, material, change, counts):
    before = state_key(site_of(data))
    data["materials"][material] |= change
    assert (state_key(site_of(data)) != before) == counts


def test_a_new_field_counts_whatever_its_name_and_so_does_a_material_that_it_names(data, site_of):
    class Graded(Zone):
        range: float = 1.0
        description: str = "spare"

    def keyed(**fields):
        return state_key(site_of(data).model_copy(update={"zones": (Graded(material="clay", **fields),)}))

    first = keyed()
    assert keyed(range=2.0) != first
    data["materials"]["spare"]["k"] = "3e-7 m/s"
    assert keyed() != first


def test_a_grid_counts_by_its_content_and_not_by_its_file(data, site_of):
    def keyed(name, z):
        site, ground = site_of(data), Terrain(name, np.array([0.0, 40]), np.array([0.0, 40]), np.full((2, 2), z))
        return state_key(site.model_copy(update={"domain": site.domain.model_copy(update={"ground": ground})}))

    assert keyed("a.asc", 20.0) == keyed("b.asc", 20.0) != keyed("a.asc", 20.5)


def test_a_series_counts_by_the_water_that_it_moves(data, site_of):
    def keyed(index, name):
        data["waters"][index]["name"] = name
        return state_key(site_of(data | {"transient": {"duration": "1 d", "levels": {name: [["1 d", 15]]}}}))

    assert keyed(0, "Pool") == keyed(0, "Lake") != keyed(1, "Tail")


def test_results_have_short_reprs(data, site_of):
    solution = solve(site_of(data))
    history = simulate(site_of(data | {"transient": {"duration": "2 d"}}))
    assert repr(solution).startswith(f"Solution({solution.nodes:,} nodes") and "over 2 days" in repr(history)
    assert max(len(repr(each)) for each in (solution, solution.problem, history)) < 120


def test_a_material_may_be_named_after_its_soil_class(data, site_of):
    plain = state_key(site_of(data))
    data["materials"]["clay"]["soil"] = "clay"
    assert state_key(site_of(data)) != plain
