"""Charts of many outputs, unknowns and records."""

import numpy as np
import pandas as pd

from seeplab.columns import Column
from seeplab.figures.dataset import record_chart
from seeplab.figures.inversion_spread import sensitivity_chart
from seeplab.figures.theme import material_colours
from seeplab.inversion.sensitivity import Sensitivity
from seeplab.table import Table
from tests.figures.sketches import slab


def test_the_sobol_chart_finds_the_one_output_that_feels_an_unknown_and_says_what_it_leaves_out():
    shares = np.tile([1.0, 0.0], (200, 1))
    shares[-1] = 0.7, 0.3
    chart = sensitivity_chart(Sensitivity(tuple(f"B{i}" for i in range(200)), ("Rock", "Karst"), shares, shares))
    assert "B199" in set(chart.data["row"])
    assert chart.title.startswith("24 of 200 outputs")


def test_a_thinned_chart_of_records_keeps_whole_cases_from_the_whole_sample():
    cases, faces = np.indices((729, 17)).reshape(2, -1)
    k, face, flow = Column("k", "", "unknown"), Column("Face", "m", "record"), Column("Inflow", "")
    table = Table(pd.DataFrame({"k": cases // 27, "Face": faces, "Inflow": faces}), (k, face, flow), cases)
    drawn = record_chart(table, flow, face, k).data
    assert len(drawn) <= 4000
    assert set(drawn["Case"].value_counts()) == {17}
    assert drawn["shade"].nunique() == 27


def test_twelve_zones_have_twelve_colours():
    names = [f"Block {i}" for i in range(12)]
    materials = {name: {"k": "1e-6 m/s"} for name in ("fill", *names)}
    site = slab(materials=materials, zones=[{"material": name} for name in names])
    assert len(set(material_colours(site).values())) == 13
