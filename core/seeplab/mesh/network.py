"""The sparse operators between a mesh's nodes and edges, each made once for all the cases on that mesh."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sp

from seeplab.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Network:
    difference: sp.csr_array
    head: Ints
    rise: Floats

    @cached_property
    def drops(self) -> sp.csr_array:
        """From the nodes' pressures, followed by their saturations, to the drop in head along each edge."""
        sloping = self.rise != 0
        starts = np.r_[0, np.cumsum(sloping)].astype(np.int32)
        lift = sp.csr_array((self.rise[sloping], self.head[sloping].astype(np.int32), starts), self.difference.shape)
        return sp.hstack([self.difference, lift], "csr")

    @cached_property
    def leaving(self) -> sp.csr_array:
        """From the edges' flows, head to tail, to each node's outflow."""
        return self.difference.T.tocsr()

    @cached_property
    def meeting(self) -> sp.csr_array:
        """The sum over each node's edges."""
        leaving = self.leaving
        return sp.csr_array((abs(leaving.data), leaving.indices, leaving.indptr), leaving.shape)

    @cached_property
    def _pattern(self) -> tuple[Ints, Ints, Ints]:
        """Of a matrix over the nodes: where its columns start, each entry's row, and its edge or else its node."""
        leaving, (count, size) = self.leaving, self.difference.shape
        across = self.difference.indices[2 * leaving.indices + (leaving.data < 0)]
        starts, nodes = leaving.indptr[:-1], np.arange(size + 1, dtype=np.int32)
        sources = np.insert(leaving.indices.astype(int), starts, count + nodes[:-1])
        return leaving.indptr + nodes, np.insert(across, starts, nodes[:-1]), sources

    def matrix(self, links: Floats, diagonal: Floats) -> sp.csc_array:
        """The symmetric one with each edge's value between its ends."""
        starts, rows, sources = self._pattern
        return sp.csc_array((np.concatenate([links, diagonal])[sources], rows, starts), (len(diagonal),) * 2)
