"""Particle swarm optimisation with the constriction constants. With p a particle's own best point and b the swarm's:

v = w v + c U (p - x) + c U' (b - x)
"""

import numpy as np

from seeplab.optimizers.flock import Flock, Tally

_INERTIA, _PULL = 0.7298, 1.49618
_TOP_SPEED = 0.4  # a fifth of the cube's edge


def run(tally: Tally, size: int, rng: np.random.Generator) -> None:
    swarm = Flock(tally, size, rng)
    speed, own, own_value = np.zeros_like(swarm.x), swarm.x.copy(), swarm.f.copy()
    for _ in swarm.iterations(size):
        pull = swarm.uniform() * (own - swarm.x) + swarm.uniform() * (swarm.best - swarm.x)
        speed = np.clip(_INERTIA * speed + _PULL * pull, -_TOP_SPEED, _TOP_SPEED)
        swarm.move(swarm.x + speed)
        better = swarm.f < own_value
        own[better], own_value[better] = swarm.x[better], swarm.f[better]
