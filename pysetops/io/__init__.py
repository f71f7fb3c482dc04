"""Graphs, sparse tensors and keys in the files that people have.

No row of data is dropped silently, and a file that reads two ways is refused with the option that settles it.
`_input` and `_text` yield blocks of whole lines, `_layout` works out from the first rows how a table is
written, and `_table` obeys that layout on all cores. Each format's module adds its own header and checks.

The six readers and writers are public. The other names here are for the command line and the cluster.
"""

from pysetops.io._edges import Edges
from pysetops.io._errors import FileError, naming
from pysetops.io._graphs import read_edges, read_graph, write_edges, write_graph
from pysetops.io._keys import read_key_files, read_keys, write_keys
from pysetops.io._options import Options
from pysetops.io._output import descriptor_of
from pysetops.io._parts import split_edges
from pysetops.io._sums import require_no_overflow
from pysetops.io._tensors import read_tensor, read_tensors, write_tensor
from pysetops.io._writing import write_table

__all__ = [
    "Edges", "FileError", "Options", "descriptor_of", "naming", "read_edges", "read_graph", "read_key_files",
    "read_keys", "read_tensor", "read_tensors", "require_no_overflow", "split_edges", "write_edges", "write_graph",
    "write_keys", "write_table", "write_tensor",
]  # fmt: skip
