"""What a file's name says: its compression and its format."""

import bz2
import gzip
import lzma
from collections.abc import Callable
from pathlib import PurePath
from typing import Any

import pyarrow as pa

SUFFIXES = {
    "edges": [],
    "mtx": [".mtx", ".mm"],
    "metis": [".graph", ".metis", ".mgraph"],
    "dimacs": [".gr", ".col", ".clq", ".dimacs"],
    "sif": [".sif"],
    "graphml": [".graphml"],
    "gml": [".gml"],
    "gexf": [".gexf"],
    "pajek": [".net", ".paj"],
    "adjlist": [".adjlist"],
    "parquet": [".parquet", ".parq", ".pq"],
    "npy": [".npy"],
    "npz": [".npz"],
}
BINARY_FORMATS = {b"PAR1\x15": "parquet", b"\x93NUMPY": "npy", b"PK\x03\x04": "npz"}  # by their first bytes
EDGE_LIST_HEADER = "# source\ttarget"  # as written here, which marks an edge list whatever its name


def _zstandard(file: Any, mode: str) -> Any:
    return (pa.CompressedInputStream if mode == "rb" else pa.CompressedOutputStream)(file, "zstd")


# Suffix, the stream's first bytes, and how to wrap a file object. gzip's own default level is several
# times slower than 6, and it would record the temporary file's name and the time.
CODECS: dict[str, tuple[bytes, Callable[[Any, Any], Any]]] = {
    ".gz": (rb"\x1f\x8b", lambda file, mode: gzip.GzipFile("", mode, 6, file, mtime=0)),
    ".bz2": (rb"BZh[1-9](1AY&SY|\x17rE8P\x90)", bz2.open),
    ".xz": (rb"\xfd7zXZ\x00", lzma.open),
    ".zst": (rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18", _zstandard),
}


def suffix_of(name: str) -> str:
    """The extension that names the format, in lower case: ".csv" for "EDGES.CSV.gz"."""
    path = PurePath(name.lower())
    return (path.with_suffix("") if path.suffix in CODECS else path).suffix


def format_of(name: str) -> str:
    """A text table, whatever it holds, has the format "edges"."""
    return next((format for format, suffixes in SUFFIXES.items() if suffix_of(name) in suffixes), "edges")
