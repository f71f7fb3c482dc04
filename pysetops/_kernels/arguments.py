"""What the kernels can be asked for. The numbers and the order of the fields are those of native/common."""

from enum import IntEnum
from typing import NamedTuple

from pysetops._adapters import Array


class Rule(IntEnum):
    """Which keys a merge keeps: 1 for those alone on the left, 2 on the right, and 4 for those that pair up."""

    DIFFERENCE = 1
    SYMMETRIC_DIFFERENCE = 1 | 2
    INTERSECT = 4
    LEFT = 1 | 4
    UNION = 1 | 2 | 4
    MERGE = 1 | 2 | 8  # with 8, equal keys form no pair


class OutputMode(IntEnum):
    """What a merge returns of the keys that it keeps."""

    COUNT, KEYS, POSITIONS, PRODUCTS, SUMS, DIFFERENCES = range(6)


class Reduction(IntEnum):
    SUM, MIN, MAX = range(3)


class Csr(NamedTuple):
    """A batch of lists, as compressed sparse rows."""

    keys: Array
    offsets: Array
    longest: int  # no row is longer
    chosen: Array = None  # the rows to use, if not all in order; -1 is an empty row


class Runs(NamedTuple):
    """One side of some blocks. Block k has the items from `starts[runs[k]]` to the next start."""

    starts: Array = None  # without it, each run is one item
    runs: Array = None  # without it, block k takes run k
    origins: Array = None  # what each block's positions count from


class Pairings(NamedTuple):
    """In each block, every left item with every right item."""

    left: Runs
    right: Runs
    blocks: int
    keeps_unmatched: bool  # run -1 is then the position -1, as in an outer join; or else its block is empty


class Sortedness(IntEnum):
    UNSORTED, SORTED, STRICT = range(3)


class Matrix(NamedTuple):
    """`width` columns of one dtype, row by row."""

    items: Array
    width: int = 1


class Field(NamedTuple):
    """Some bits of one column: (rank - low) >> shift, cut to `bits`. A key's rank counts from its dtype's least."""

    matrix: Matrix
    column: int
    low: int = 0
    last: int = 0  # rank - low is at most this
    shift: int = 0
    bits: int = 0


class TextArray(NamedTuple):
    """An Arrow array of strings or bytes."""

    size: int
    items: (
        Array  # offsets into the one buffer; the bytes of Arrow's views; or None, if each takes `width` bytes
    )
    width: int
    buffers: list[Array]
