"""Memory for the numbers that a reader has parsed so far."""

from threading import Lock

import numpy as np

from pysetops.io._cells import Cells, is_text

_SLAB_BYTES, _LEAST_BYTES = 32 << 20, 1 << 16


class ChunkStore:
    """Gathers chunks in arrays so large that NumPy asks for huge pages.

    Left where they were made, they would fault in small pages, for which the parsing threads queue.
    """

    def __init__(self) -> None:
        self._free, self._lock = np.empty(0, np.uint8), Lock()

    def keep(self, chunk: Cells) -> Cells:
        if is_text(chunk) or chunk.nbytes < _LEAST_BYTES or chunk.dtype.hasobject:
            return chunk
        size = -(-chunk.nbytes // 64) * 64
        with self._lock:
            if len(self._free) < size:
                self._free = np.empty(max(size, _SLAB_BYTES), np.uint8)
            kept, self._free = self._free[: chunk.nbytes].view(chunk.dtype), self._free[size:]
        kept[:] = chunk
        return kept
