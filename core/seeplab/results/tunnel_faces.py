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
from seeplab.discretize import non_darcy
from seeplab.discretize.boundary import boundary
from seeplab.errors import SolveError
from seeplab.flow.problem import FlowProblem
from seeplab.mesh.bore import Extrusion
from seeplab.mesh.build import build_mesh, shape_of
from seeplab.results.solution import Solution
from seeplab.results.steady import flow_problem
from seeplab.site.site import Site

MEMORY = 1.2e9
"""Bytes. Past this, each position is solved by itself."""


def pays(sites: Sequence[Site]) -> bool:
    """Whether these sites, which differ in their face alone, are best solved together."""
    if len(sites) < 3 or not non_darcy.is_darcy(sites[0]) or len({shape_of(site) for site in sites}) > 1:
        return False
    grid = build_mesh(sites[0]).grid
    return isinstance(grid, Extrusion) and 16 * len(grid.stations) * len(grid.section) ** 2 < MEMORY


def flow_problems(sites: Sequence[Site]) -> list[FlowProblem]:
    first = flow_problem(sites[0])
    return [replace(first, boundary=boundary(site, first.mesh)) for site in sites]


def _cholesky(block: Floats, own: sp.csr_array) -> Floats:
    """Of the sum of the two, in the place of the first."""
    block[own.tocoo().coords] += own.data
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
            rows = matrix[own]
            if station:
                self.links.append(rows[:, nodes[station - 1]])
            block = self.fill(station - 1, self.links[-1]) if station else np.zeros((len(own),) * 2, order="F")
            self.inverses.append(lapack.dpotri(_cholesky(block, rows[:, own]), lower=1, overwrite_c=1)[0])

    def fill(self, station: int, link: sp.csr_array) -> Floats:
        """What eliminating the stations up to this one adds to the block of the nodes that `link` joins to it."""
        inverse = self.inverses[station]
        if link.shape == inverse.shape and link.nnz == np.count_nonzero(scale := link.diagonal()):
            block = inverse * scale
            block *= -scale[:, None]
            return block
        return -(link @ (link @ (inverse + np.tril(inverse, -1).T)).T).T

    def apply(self, station: int, rhs: Floats) -> Floats:
        return blas.dsymm(1.0, self.inverses[station], rhs, lower=1)

    def reduce(self, rhs: Floats) -> list[Floats]:
        """Each station's solution, given those before it and as if the next one were held at zero."""
        partial: list[Floats] = []
        for station, own in enumerate(self.nodes):
            partial.append(self.apply(station, rhs[own] - (self.links[station - 1] @ partial[-1] if station else 0)))
        return partial

    def substitute(self, partial: list[Floats], solution: Floats, joins: Ints) -> None:
        """Fill in each column of `solution` at the stations before its join."""
        for station in reversed(range(len(self.nodes))):
            wanted, own = np.flatnonzero(joins > station), self.nodes[station]
            known = (self.matrix[own] @ solution)[:, wanted]
            solution[np.ix_(own, wanted)] = partial[station][:, wanted] - self.apply(station, known)


class Advance:
    """The inverse of the matrix for each face position."""

    def __init__(self, sites: Sequence[Site], problem: Sequence[FlowProblem]) -> None:
        grid = problem[0].mesh.grid
        assert isinstance(grid, Extrusion)
        self.faces = np.array([abs(grid.stations - site.tunnel.face).argmin() for site in sites if site.tunnel])

        def free_nodes(position: np.intp) -> list[Ints]:
            free = problem[int(position)].free.reshape(len(grid.stations), -1)
            return [station * free.shape[1] + np.flatnonzero(own) for station, own in enumerate(free)]

        dug, undug = free_nodes(self.faces.argmax()), free_nodes(self.faces.argmin())
        self.matrix = problem[0].stiffness.tocsr()
        self.sides = (
            (_Chain(self.matrix, dug[: self.faces.max()]), self.faces),
            (_Chain(self.matrix, undug[: self.faces.min() : -1]), len(grid.stations) - 1 - self.faces),
        )
        self.joins = [self._join(position, dug[face]) for position, face in enumerate(self.faces)]

    def _join(self, position: int, own: Ints) -> tuple[Ints, list[sp.csr_array | None], Floats]:
        """The nodes of the face's station, their link to each chain, and their factorised block."""
        rows, links, block = self.matrix[own], [], np.zeros((len(own),) * 2, order="F")
        for chain, joins in self.sides:
            before = joins[position] - 1
            links.append(rows[:, chain.nodes[before]] if before >= 0 else None)
            if before >= 0:
                block += chain.fill(before, links[-1])
        return own, links, _cholesky(block, rows[:, own])

    def solve(self, rhs: Floats) -> Floats:
        """One column for each face position."""
        partials = [chain.reduce(rhs) for chain, _ in self.sides]
        solution = np.zeros(rhs.shape)
        for position, (own, links, factor) in enumerate(self.joins):
            left = rhs[own, position]
            for (_, joins), partial, link in zip(self.sides, partials, links, strict=True):
                if link is not None:
                    left -= link @ partial[joins[position] - 1][:, position]
            solution[own, position] = lapack.dpotrs(factor, left, lower=1)[0]
        for (chain, joins), partial in zip(self.sides, partials, strict=True):
            chain.substitute(partial, solution, joins)
        return solution


def solve_faces(sites: Sequence[Site]) -> list[Solution]:
    problem = flow_problems(sites)
    advance = Advance(sites, problem)
    states = np.zeros((len(sites), len(problem[0].free)))
    for _ in range(3):
        residuals = [Solution(site, own, u).residual for site, own, u in zip(sites, problem, states, strict=True)]
        states = states - advance.solve(np.transpose(residuals)).T
        solutions = [Solution(site, own, u.copy()) for site, own, u in zip(sites, problem, states, strict=True)]
        if all(solution.balanced for solution in solutions):
            return solutions
    raise SolveError("The tunnel's water budget did not close: check the contrast between its conductivities.")
