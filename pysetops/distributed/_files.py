"""`pysetops triangles --scheduler`: a graph's file, read by the workers."""

import math

import dask
import dask.array as da
from distributed import Client, KilledWorker

from pysetops.distributed._triangles import ColoredGraph
from pysetops.io import Options, split_edges

_PART_BYTES = 2**25


def count_file(scheduler: str, path: str, options: Options) -> dict[str, int]:
    file = split_edges(path, options, _PART_BYTES)
    with Client(scheduler):
        try:
            dtype = file.check(dask.compute(*(dask.delayed(part.extent)() for part in file.parts)))
            chunks = [
                da.from_delayed(dask.delayed(part.read)(dtype), (math.nan, 2), dtype) for part in file.parts
            ]
            return ColoredGraph(da.concatenate(chunks)).count(sizes=True)
        except KilledWorker as error:
            raise RuntimeError(error) from None
