from typing import Any

def split_table(
    block: bytes,
    delimiter: str,
    marks: str,
    *,
    kinds: str,
    min_width: int,
    max_width: int,
    marks_may_be_data: bool,
    starts_with_names: bool,
) -> tuple[Any, ...]: ...
def split_ragged(
    block: bytes, delimiter: str, marks: str, kind: str, max_rows: int = -1
) -> tuple[Any, ...]: ...
