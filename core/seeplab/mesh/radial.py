"""Exact radial flow to an endless straight opening, or to an endless row of them.

Its potential φ is zero on the wall and grows as ln(ρ/r): a flow of q for each metre draws the head down by q φ / 2πk.
Lengths are scaled so that the ground is isotropic.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from seeplab.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Cylinder:
    """A straight reach of an opening, from `start` to `end`. With a `pitch` (3,), an endless row of them."""

    start: Floats
    end: Floats
    radius: float
    tensor: Floats
    """The ground's conductivity (3, 3), of which only the anisotropy counts."""
    pitch: Floats | None = None

    @cached_property
    def anisotropy(self) -> Floats:
        """The tensor with a determinant of 1."""
        return self.tensor / np.cbrt(np.linalg.det(self.tensor))

    @cached_property
    def scale(self) -> Floats:
        """The matrix (3, 3) that takes x, y and z to where the ground is isotropic, and keeps volumes."""
        values, axes = np.linalg.eigh(self.anisotropy)
        return axes / np.sqrt(values) @ axes.T

    @cached_property
    def length(self) -> float:
        return float(np.linalg.norm((self.end - self.start) @ self.scale))

    @cached_property
    def heading(self) -> Floats:
        return (self.end - self.start) @ self.scale / self.length

    @cached_property
    def scaled_radius(self) -> float:
        """The scaled wall is an ellipse, which draws as much water as a circle of the mean of its half axes."""
        along = (self.end - self.start) / np.linalg.norm(self.end - self.start)
        wall = (np.eye(3) - np.outer(along, along)) @ self.scale
        return self.radius * float(np.linalg.norm(wall - np.outer(wall @ self.heading, self.heading), "nuc")) / 2

    @cached_property
    def step(self) -> Floats:
        """From one axis of a row square to the next, scaled."""
        assert self.pitch is not None
        return self.pitch @ self.scale - (self.pitch @ self.scale @ self.heading) * self.heading

    def coordinates(self, points: Floats) -> tuple[Floats, Floats, Ints]:
        """Of points (n, 3): how far along the nearest axis they lie, their offsets from it, and its place in a row."""
        offsets = (points - self.start) @ self.scale
        along = offsets @ self.heading
        offsets = offsets - along[:, None] * self.heading
        if self.pitch is None:
            return along, offsets, np.zeros(len(points), int)
        hole = np.rint(offsets @ self.step / (self.step @ self.step))
        return along, offsets - hole[:, None] * self.step, hole.astype(int)

    def potential(self, points: Floats) -> Floats:
        """The exact φ at points (n, 3). It is negative inside the wall."""
        offsets = self.coordinates(points)[1]
        if self.pitch is None:
            return np.log(np.maximum(np.linalg.norm(offsets, axis=1) / self.scaled_radius, 1e-3))
        turns = 2 * np.pi / (self.step @ self.step)
        x, y = abs(offsets @ np.cross(self.step, self.heading)) * turns, offsets @ self.step * turns
        radius = self.scaled_radius * turns * np.linalg.norm(self.step)
        return x / 2 + np.log(np.maximum(abs(1 - np.exp(1j * y - x)) / radius, 1e-3))
