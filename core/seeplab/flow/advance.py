"""All the face positions of one tunnel for the cost of about two factorisations.

The matrix is block tridiagonal along the axis, and the positions differ only in where the bore ends. So the stations
are eliminated once from the portal with the bore dug, once from the far end with it undug, and joined at each face.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import scipy.sparse as sp
from scipy.linalg import blas, lapack

from seeplab.arrays import Floats, Ints
from seeplab.errors import SolveError
from seeplab.flow import inertia
from seeplab.flow.boundary import boundary
from seeplab.flow.equations import Equations
from seeplab.flow.solution import Solution
from seeplab.flow.solver import equations_of
from seeplab.mesh.bore import Extrusion
from seeplab.mesh.build import build_mesh, shape_of
from seeplab.site.site import Site

MEMORY = 1.2e9
"""Bytes. Past this, each position is solved by itself."""


def pays(sites: Sequence[Site]) -> bool:
    """Whether these sites, which differ in their face alone, are best solved together."""
    if len(sites) < 3 or not inertia.is_darcy(sites[0]) or len({shape_of(site) for site in sites}) > 1:
        return False
    grid = build_mesh(sites[0]).grid
    return isinstance(grid, Extrusion) and 16 * len(grid.stations) * len(grid.section) ** 2 < MEMORY


def equations_for(sites: Sequence[Site]) -> list[Equations]:
    first = equations_of(sites[0])
    return [replace(first, boundary=boundary(site, first.mesh)) for site in sites]


def _cholesky(block: Floats) -> Floats:
    factor, failed = lapack.dpotrf(block, lower=1, overwrite_a=1, clean=1)
    if failed:
        raise SolveError("The tunnel's equations are singular: check the contrast between its conductivities.")
    return factor


class _Chain:
    """Block elimination of a run of stations. Symmetric blocks keep only their lower triangle."""

    def __init__(self, matrix: sp.csr_array, nodes: list[Ints]) -> None:
        self.matrix, self.nodes = matrix, nodes
        self.links: list[sp.csr_array] = []
        self.inverses: list[Floats] = []
        for station, own in enumerate(nodes):
            if station:
                self.links.append(matrix[own][:, nodes[station - 1]])
            self.inverses.append(lapack.dpotri(_cholesky(self.schur(station, own)), lower=1, overwrite_c=1)[0])

    def fill(self, station: int, onto: Ints) -> Floats:
        """What eliminating the stations up to this one takes from the block of the nodes next to it."""
        link, inverse = self.matrix[onto][:, self.nodes[station]], self.inverses[station]
        if (np.diff(link.indptr) <= 1).all():  # straight across: a scaling, and the triangle stays the lower one
            source, scale = np.zeros(len(onto), int), np.zeros(len(onto))
            linked = np.diff(link.indptr) == 1
            source[linked], scale[linked] = link.indices, link.data
            same = np.array_equal(source, np.arange(len(inverse)))
            return (inverse if same else inverse.T[np.ix_(source, source)].T) * scale[:, None] * scale
        return link @ (link @ (inverse + np.tril(inverse, -1).T)).T

    def schur(self, station: int, own: Ints) -> Floats:
        block = self.matrix[own][:, own].toarray(order="F")
        if station:
            block -= self.fill(station - 1, own)
        return block

    def apply(self, station: int, rhs: Floats) -> Floats:
        return blas.dsymm(1.0, self.inverses[station], rhs, lower=1)

    def reduce(self, rhs: Floats) -> list[Floats]:
        """Each station's right-hand sides, once those before it are eliminated."""
        reduced: list[Floats] = []
        for station, own in enumerate(self.nodes):
            carried = self.links[station - 1] @ self.apply(station - 1, reduced[-1]) if station else 0
            reduced.append(rhs[own] - carried)
        return reduced

    def substitute(self, reduced: list[Floats], solution: Floats, joins: Ints) -> None:
        """Fill in each column of `solution` at the stations before its join."""
        for station in reversed(range(len(self.nodes))):
            wanted, own = np.flatnonzero(joins > station), self.nodes[station]
            if len(wanted):
                rows = self.matrix[own]
                touched = np.unique(rows.indices)
                known = rows[:, touched] @ solution[np.ix_(touched, wanted)]
                solution[np.ix_(own, wanted)] = self.apply(station, reduced[station][:, wanted] - known)


class Advance:
    """The inverse of the matrix for each face position."""

    def __init__(self, sites: Sequence[Site], equations: Sequence[Equations]) -> None:
        grid = equations[0].mesh.grid
        assert isinstance(grid, Extrusion)
        self.faces = np.array([abs(grid.stations - site.tunnel.face).argmin() for site in sites if site.tunnel])
        self.last = len(grid.stations) - 1

        def free_nodes(position: np.intp) -> list[Ints]:
            free = equations[position].free.reshape(len(grid.stations), -1)
            return [station * free.shape[1] + np.flatnonzero(own) for station, own in enumerate(free)]

        dug, undug = free_nodes(self.faces.argmax()), free_nodes(self.faces.argmin())
        self.matrix = equations[0].stiffness
        self.dug = _Chain(self.matrix, dug[: self.faces.max()])
        self.undug = _Chain(self.matrix, undug[: self.faces.min() : -1])
        self.joins = [(dug[face], self._join(face, dug[face])) for face in self.faces]

    def _join(self, face: int, own: Ints) -> Floats:
        block = self.dug.schur(face, own)
        if face < self.last:
            block -= self.undug.fill(self.last - face - 1, own)
        return _cholesky(block)

    def solve(self, rhs: Floats) -> Floats:
        """One column for each face position."""
        sides = [(self.dug, self.faces), (self.undug, self.last - self.faces)]
        reduced = [chain.reduce(rhs) for chain, _ in sides]
        solution = np.zeros(rhs.shape)
        for column, (own, factor) in enumerate(self.joins):
            left = rhs[own, column]
            for (chain, joins), sums in zip(sides, reduced, strict=True):
                if (before := joins[column] - 1) >= 0:
                    beside = chain.apply(before, sums[before][:, [column]])[:, 0]
                    left = left - self.matrix[own][:, chain.nodes[before]] @ beside
            solution[own, column] = lapack.dpotrs(factor, left, lower=1)[0]
        for (chain, joins), sums in zip(sides, reduced, strict=True):
            chain.substitute(sums, solution, joins)
        return solution


def solve_faces(sites: Sequence[Site]) -> list[Solution]:
    equations = equations_for(sites)
    advance = Advance(sites, equations)
    states = np.zeros((len(sites), len(equations[0].free)))
    for _ in range(3):
        needs = [Solution(site, own, u).need for site, own, u in zip(sites, equations, states, strict=True)]
        states = states - advance.solve(np.transpose(needs)).T
        solutions = [Solution(site, own, u.copy()) for site, own, u in zip(sites, equations, states, strict=True)]
        if all(solution.balanced for solution in solutions):
            return solutions
    raise SolveError("The tunnel's water budget did not close: check the contrast between its conductivities.")
