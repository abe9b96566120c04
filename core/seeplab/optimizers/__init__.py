"""Global optimisers behind one interface: see `search.minimize`. Each is the function `run` of its own module."""

OPTIMIZERS = {
    "SBOA": "Secretary bird optimisation",
    "PSO": "Particle swarm optimisation",
    "GWO": "Grey wolf optimiser",
    "SSA": "Sparrow search algorithm",
    "OOA": "Osprey optimisation algorithm",
    "DE": "Differential evolution",
}
"""Titles by name. The module of each is its name in lower case."""
