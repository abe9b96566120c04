"""A tiny synthetic project for trying the library, on which the examples in its docstrings run."""

from seeplab.site.project import Project


def demo_project() -> Project:
    """Return a synthetic weir on sand over clay, so coarsely meshed that a whole study takes seconds.

    The conductivities of the sand and the grout are unknown. Two piezometers and the flow into the tailwater have been
    "measured". The stage "Flood" raises the pond, and the stage "Drawdown" lowers it over two days.

    Example:
        >>> demo_project()
        Project(name='Demo weir', materials=['sand', 'clay', 'concrete', 'grout'], structures=['Dam', 'Cutoff'], ...)
    """
    return Project(
        name="Demo weir",
        assumptions=["The site and its readings are synthetic."],
        domain={"x": [-40, 40], "y": [0, 10], "bottom": -20, "ground": 0},
        mesh={"size": [4, 10, 2]},
        materials={
            "sand": {"k": "1e-5 m/s", "range": ["3e-6 m/s", "3e-5 m/s"], "specific_yield": 0.2},
            "clay": {"k": "1e-7 m/s", "specific_storage": "1e-4 1/m"},
            "concrete": {"k": "1e-10 m/s"},
            "grout": {"k": "1e-7 m/s", "range": ["3e-8 m/s", "1e-6 m/s"]},
        },
        layers=[{"material": "sand", "thickness": 14}, {"material": "clay"}],
        waters=[
            {"name": "Pond", "face": "ground", "x": [-40, -5], "level": 4},
            {"name": "Tailwater", "face": "ground", "x": [5, 40], "level": 0.5},
        ],
        dam={"material": "concrete", "x": -5, "base": 0, "crest": 6, "base_width": 10, "crest_width": 2},
        curtains=[{"name": "Cutoff", "material": "grout", "x": -3, "thickness": 1, "depth": 8}],
        boreholes=[{"name": "P1", "x": -8, "y": 5, "z": -4}, {"name": "P2", "x": 3, "y": 5, "z": -4}],
        readings=[
            {"of": "P1", "level": 3.63, "synthetic": True},
            {"of": "P2", "level": 1.16, "synthetic": True},
            {"of": "Tailwater", "flow": "11.5 m³/d", "synthetic": True},
        ],
        stages=[
            {"name": "Flood", "levels": {"Pond": 5.5}},
            {"name": "Drawdown", "transient": {"duration": "2 d", "levels": {"Pond": [["0 d", 4], ["2 d", 1]]}}},
        ],
        sample={"levels": 3},
        limits={"leakage": "14 m³/d", "stages": ["Flood"]},
    )
