"""A Dask collection is computed first. pysetops.distributed works on one without that."""

from typing import Any

from pysetops._adapters._base import Adapter


class DaskAdapter(Adapter):
    name = "dask"

    def load(self, value: Any, name: str) -> Any:
        return value.compute()


ADAPTER = DaskAdapter()
