"""Population-based global optimisers. Run one with `search.minimize`; each is the function `run` of its own module."""

OPTIMIZERS = {
    "SBOA": "Secretary bird optimisation",
    "PSO": "Particle swarm optimisation",
    "GWO": "Grey wolf optimiser",
    "SSA": "Sparrow search algorithm",
    "OOA": "Osprey optimisation algorithm",
    "DE": "Differential evolution",
}
"""Each optimiser's title by its short name. Its module is the short name in lower case."""
