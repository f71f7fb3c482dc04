"""The one way in for every array, and the rules that make keys comparable."""

from pysetops._keys.arrays import (
    as_integers,
    import_array,
    import_host_column,
    import_indices,
    import_vector,
    to_device,
    to_numpy,
)
from pysetops._keys.columns import common_device, import_column
from pysetops._keys.intake import import_keys, name_each
from pysetops._keys.promotion import Encoding, common_dtype, keys_held_by, require_key_dtype
from pysetops._keys.resident import Resident
from pysetops._keys.sorting import order_error, sort_columns
from pysetops._keys.times import count_steps

__all__ = [
    "Encoding",
    "Resident",
    "as_integers",
    "common_device",
    "common_dtype",
    "count_steps",
    "import_array",
    "import_column",
    "import_host_column",
    "import_indices",
    "import_keys",
    "import_vector",
    "keys_held_by",
    "name_each",
    "order_error",
    "require_key_dtype",
    "sort_columns",
    "to_device",
    "to_numpy",
]  # fmt: skip
