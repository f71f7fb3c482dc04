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
from pysetops._keys.encoding import split_like
from pysetops._keys.intake import import_keys, import_rows, import_to_match, name_each
from pysetops._keys.packing import field_of_indices
from pysetops._keys.promotion import Encoding, common_dtype, keys_held_by, require_key_dtype
from pysetops._keys.resident import Resident
from pysetops._keys.rows import Matcher
from pysetops._keys.sides import as_table
from pysetops._keys.sorting import order_error, sort_columns
from pysetops._keys.text import locate_text, take_text
from pysetops._keys.times import count_steps

__all__ = [
    "Encoding", "Matcher", "Resident", "as_integers", "as_table", "common_device", "common_dtype", "count_steps",
    "field_of_indices", "import_array", "import_column", "import_host_column", "import_indices", "import_keys",
    "import_rows", "import_to_match", "import_vector", "keys_held_by", "locate_text", "name_each", "order_error",
    "require_key_dtype", "sort_columns", "split_like", "take_text", "to_device", "to_numpy",
]  # fmt: skip
