"""Direct solves for a section, whose nodes can be numbered so that every edge joins two that are close in order."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
import scipy.sparse as sp
from scipy.linalg import lapack
from scipy.sparse.csgraph import reverse_cuthill_mckee

from seeplab.arrays import Floats, Ints, Mask
from seeplab.flow.network import Network
from seeplab.flow.numerics.krylov import Operator
from seeplab.flow.numerics.multigrid import factorise
from seeplab.flow.unsaturated import Entries, UnsaturatedProblem

WIDEST = 120
"""With a wider band, a sparse factorisation is quicker."""

_places: WeakKeyDictionary[Network, dict[bool, Ints]] = WeakKeyDictionary()


def _is_plane(problem: UnsaturatedProblem) -> bool:
    """Whether the flow is the same on the two faces of a slab."""
    twins, boundary = problem.soils.twins, problem.boundary
    if twins is None or problem.tilted:
        return False
    arrays = (
        problem.diagonal,
        problem.source,
        boundary.pressure,
        boundary.leakage,
        boundary.exposed + 2 * problem.free,
    )
    return all((abs(each - each[twins]) <= 1e-9 * abs(each) + 1e-14 * abs(each).max()).all() for each in arrays)


@dataclass(frozen=True, eq=False)
class Band:
    """`places` (nodes,) numbers the unknowns. In plane flow the two faces of the slab share theirs."""

    places: Ints

    @classmethod
    def of(cls, problem: UnsaturatedProblem) -> "Band":
        network, plane = problem.network, _is_plane(problem)
        known = _places.setdefault(network, {})
        if plane not in known:
            nodes = problem.soils.twins if plane and problem.soils.twins is not None else np.arange(network.size)
            kept, group = np.unique(nodes, return_inverse=True)
            ends = [np.r_[each, problem.counts_in[each]] for each in (network.tail, network.head)]
            links = sp.csr_array((np.ones(len(ends[0])), (group[ends[0]], group[ends[1]])), (len(kept),) * 2)
            known[plane] = np.argsort(reverse_cuthill_mckee((links + links.T).tocsr(), symmetric_mode=True))[group]
        return cls(known[plane])

    def inverse(self, entries: Entries, unknown: Mask) -> Operator:
        """Of a matrix's rows and columns for the `unknown` nodes. It takes and gives values at all nodes."""
        places, size = self.places, int(self.places.max()) + 1
        kept = np.flatnonzero(unknown[entries[0]] & unknown[entries[1]])
        rows, columns, values = places[entries[0][kept]], places[entries[1][kept]], entries[2][kept]
        offsets, idle = rows - columns, np.bincount(places, unknown, size) == 0
        if (width := int(abs(offsets).max(initial=0))) > WIDEST:
            solve = factorise(sp.csr_array((values, (rows, columns)), (size, size)) + sp.diags_array(1.0 * idle))
        else:
            height = 3 * width + 1
            band = np.bincount(columns * height + offsets + 2 * width, values, size * height)
            band = band.astype(float, copy=False).reshape(size, height).T
            band[2 * width] += idle + 1e-14 * band[2 * width]
            factors, pivots, _ = lapack.dgbtrf(band, width, width, overwrite_ab=True)

            def solve(rhs: Floats) -> Floats:
                return np.asarray(lapack.dgbtrs(factors, width, width, rhs, pivots)[0])

        return lambda rhs: solve(1.0 * np.bincount(places, rhs * unknown, size))[places] * unknown
