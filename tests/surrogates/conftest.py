"""Synthetic tables with known answers."""

import numpy as np
import pandas as pd
import pytest

from seeplab.columns import Column
from seeplab.execution.store import Store
from seeplab.execution.workers import InProcess
from seeplab.surrogates.validation import compare
from seeplab.table import Table


def _table(columns, data, groups):
    return Table(pd.DataFrame(dict(zip([c.name for c in columns], data, strict=True)), dtype=float), columns, groups)


@pytest.fixture(scope="session")
def mounds():
    """81 runs of two water-table mounds. `idle` moves neither."""
    rock, recharge, idle = 10 ** np.random.default_rng(0).uniform([-7, 2, -7], [-6, 2.3, -6], (81, 3)).T
    columns = (
        Column("rock", "m/s", "unknown", "conductivity", log=True),
        Column("Recharge", "mm/year", "unknown", "recharge", log=True),
        Column("idle", "m/s", "unknown", "conductivity", log=True),
        Column("B1", "m", kind="level", main=True),
        Column("B2", "m", kind="level", main=True),
    )
    levels = [900 + np.sqrt(100 + share * recharge / rock) for share in (1e-6, 3e-7)]
    return _table(columns, [rock, recharge, idle, *levels], np.arange(1, 82))


@pytest.fixture(scope="session")
def drives():
    """25 cases of six records each, whose flow is a product of powers and of a factor for the zone."""
    case, step = np.divmod(np.arange(150), 6)
    k, thickness, distance, zone = 1e-7 * 2.0 ** (case // 5), 3.0 + case % 5, 10.0 * step, 1 + step // 2
    columns = (
        Column("rock", "m/s", "unknown", "conductivity", log=True),
        Column("Thickness", "m", "choice", "length"),
        Column("Distance", "m", "record", "length"),
        Column("Zone", "", "record", categories=("before", "within", "behind")),
        Column("Beyond", "m", "derived", "length"),
        Column("Flow", "m³/d", kind="flow", log=True, main=True),
    )
    flow = 1e7 * k / thickness * np.array([1, 1.3, 1.1])[zone - 1] * (1 + distance / 200)
    return _table(columns, [k, thickness, distance, zone, distance - thickness, flow], case + 1)


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "store")


@pytest.fixture(scope="session")
def compared(tmp_path_factory, drives):
    return compare(drives, Store(tmp_path_factory.mktemp("store")), InProcess(), seeds=(1, 2, 3, 4))
