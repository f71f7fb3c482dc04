"""Which columns of a table hold the ends, the weights or the keys: by option, by name, or by position."""

import operator
import re
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from pysetops.io._errors import FileError
from pysetops.io._sample import SAMPLE_ROWS, Row, column_of, kind_of, usual_kind

_OF_NODE = r"(node|vertex|user|id|ip|name)*"
_SOURCE = rf"(source|src|from|sender){_OF_NODE}|(node|vertex|id|nodeid)[1a]"
_TARGET = rf"(target|dst|dest|destination|to|receiver|recipient){_OF_NODE}|(node|vertex|id|nodeid)[2b]"
WEIGHT = r"(edge)?weights?|wt?|value"
_ROW_NUMBER = r"(unnamed\d+|indexlevel0)?"  # as pandas and R name the column, if at all
_KEY = r"(id|key)s?"
_ID_OF = r"(user|node|doc|item|row|customer)id"
KEY_HEADER = rf"{_KEY}|{_ID_OF}|name|label|email|word|url"
_MAX_RIVALS = 20


class EdgeColumns(NamedTuple):
    positions: list[int]  # of the source, the target and perhaps the weight
    spare: tuple[str, ...] = ()  # without weights: the names of the ends and of a column that might be them


def find(pattern: str, names: Sequence[str]) -> list[int]:
    """The positions of the names that match, whatever their case and punctuation."""
    plain = (re.sub(r"\([^()]*\)|[\W_]", "", name).lower() for name in names)
    return [position for position, name in enumerate(plain) if re.fullmatch(pattern, name)]


def name_both_ends(cells: Sequence[str]) -> bool:
    return bool(find(_SOURCE, cells) and find(_TARGET, cells))


def position_of(column: int | str, names: Sequence[str] | None, width: int) -> int:
    if not isinstance(column, str):
        if not 0 <= operator.index(column) < width:
            raise FileError(f"there is no column {column}: positions run from 0 to {width - 1}")
        return column
    for spell in (str, str.casefold):
        if found := [at for at, name in enumerate(names or ()) if spell(name) == spell(column)]:
            if len(found) > 1:
                raise FileError(f"more than one column is named {column!r}")
            return found[0]
    raise FileError(f"there is no column {column!r} among {', '.join(names or ['unnamed columns'])}")


def edge_columns(
    columns: Sequence[int | str] | None, names: Sequence[str] | None, width: int, sample: list[Row]
) -> EdgeColumns:
    if columns is not None:
        chosen = [position_of(column, names, width) for column in columns]
        if len(chosen) not in (2, 3) or len(set(chosen)) < len(chosen):
            raise FileError("columns must be two or three different columns: source, target and weight")
        return EdgeColumns(chosen)
    if names is None:
        ends = _ends_by_position(range(width), sample)
        has_weights = any(kind_of(cell) in ("integer", "real") for cell in column_of(sample, 2))
        return EdgeColumns([*ends, 2] if has_weights else ends)
    weight, row_numbers = find(WEIGHT, names)[:1] if len(names) > 2 else [], find(_ROW_NUMBER, names)
    others = [at for at in range(len(names)) if at not in weight and at not in row_numbers]
    if name_both_ends(names):
        ends = [_named_end(pattern, names, sample) for pattern in (_SOURCE, _TARGET)]
    elif len(others) < 2 or (len(others) > 2 and others[0] in find(r"(edge|row)?id|index", names)):
        raise _ends_in_doubt(f"cannot tell which of {', '.join(names)} are an edge's ends")
    elif sample and column_of(sample, 0) == list(names[1 : len(sample) + 1]) and len(names) > 3:
        raise _ends_in_doubt("the table looks like an adjacency matrix rather than a list of edges")
    else:
        ends = _ends_by_position(others, sample)
    spare = [
        at for at in others if at not in ends and usual_kind(column_of(sample, at)) in ("integer", "real")
    ]
    return EdgeColumns(
        ends + weight, tuple(names[at] for at in [*ends, spare[0]]) if spare and not weight else ()
    )


def _named_end(pattern: str, names: Sequence[str], sample: list[Row]) -> int:
    """Of "source_id" and "source_name" either will do, but "From" beside "Source" is something else."""
    found = find(pattern, names)
    whole = [at for at in found if "missing" not in map(kind_of, column_of(sample, at))] or found
    if len({names[at].lower()[:2] for at in whole}) > 1 or len({names[at] for at in whole}) < len(whole):
        raise _ends_in_doubt(f"cannot tell which of {', '.join(names[at] for at in whole)} is an edge's end")
    return whole[0]


def _ends_by_position(candidates: Sequence[int], sample: list[Row]) -> list[int]:
    """The first two, if they hold one kind of id and no other pair of columns is as likely."""
    cells = {at: column_of(sample, at) for at in candidates[:_MAX_RIVALS]}
    first, second = candidates[:2]
    if sample and all(
        cell.count("(") + cell.count("[") > cell.count(")") + cell.count("]") for cell in cells[first]
    ):
        raise FileError(
            "the delimiter splits names that are in brackets", sample[0].line, ("delimiter", None)
        )
    if len(cells) > 2 and _is_adjacency_matrix(sample):
        raise _ends_in_doubt(
            "the table looks like an adjacency matrix rather than a list of edges", (first, second)
        )
    kinds = {at: usual_kind(column) for at, column in cells.items() if len(cells) > 2}
    for one, other in combinations(kinds, 2):
        is_rival = (one, other) != (first, second) and kinds[one] == kinds[other] in ("integer", "name")
        if is_rival and (
            kinds[first] != kinds[second] or _is_likelier(one, other, first, second, cells, kinds)
        ):
            doubt = (
                f"cannot tell whether columns {first} and {second}, or {one} and {other}, are an edge's ends"
            )
            raise _ends_in_doubt(doubt, (first, second), (one, other))
    return [first, second]


def _is_likelier(
    one: int, other: int, first: int, second: int, cells: dict[int, list[str]], kinds: dict[int, str]
) -> bool:
    """Whether columns `one` and `other` look more like the same ids than `first` and `second` do."""
    ids = {at: set(cells[at]) for at in (one, other, first, second)}
    if kinds[first] in ("real", "time") or kinds[one] != kinds[first]:
        return kinds[first] == "time"
    if kinds[one] == "name":  # the second column may hold relations, as in "oak near ash"
        is_relation = 4 * len(ids[second]) <= min(len(ids[one]), len(ids[other]))
        return not ids[first] & ids[second] and (is_relation or bool(ids[one] & ids[other]))
    # Small weights resemble small ids by chance, so integers give way only to a row number or a time in front.
    a, b, c = (
        [float(cell) for cell in cells[at] if kind_of(cell) == "integer"] for at in (first, second, other)
    )
    if one != second or len(a) < 3:
        return False
    is_serial = (a == sorted(a) and 2 * len(ids[first]) > len(a)) or min(a) > 100 * max(b + c)
    return is_serial and _overlap(b, c) > max(0.5, 2 * _overlap(a, b))


def _overlap(a: list[float], b: list[float]) -> float:
    """The share of their joint range that both cover."""
    return (min(max(a), max(b)) - max(min(a), min(b)) + 1) / (max(a + b) - min(a + b) + 1)


def _is_adjacency_matrix(sample: list[Row]) -> bool:
    """Square, as far as the sample shows, and either symmetric, all 0 and 1, or with 0 down the diagonal."""
    width = sample[0].width if sample else 0
    if not (len(sample) == width > 0 or width > SAMPLE_ROWS) or any(row.width != width for row in sample):
        return False
    square = [row.cells[: len(sample)] for row in sample]
    is_hollow = all(re.fullmatch(r"0[.,]?0*(e\+0+)?", row[at]) for at, row in enumerate(square))
    is_binary = all(cell in ("0", "1") for row in square for cell in row)
    is_symmetric = width > 3 and square == [list(column) for column in zip(*square, strict=True)]
    return is_hollow or is_binary or is_symmetric


def _ends_in_doubt(doubt: str, *choices: tuple[int, int]) -> FileError:
    return FileError(doubt, None, *(("columns", choice) for choice in choices or [None]))


def key_column(columns: Sequence[int | str] | None, names: Sequence[str] | None, width: int) -> int:
    if columns is not None:
        return position_of(columns[0], names, width)
    if names is None:
        if width > 1:
            raise FileError(f"rows have {width} unnamed columns", None, ("column", 0), ("delimiter", "\n"))
        return 0
    row_numbers = find(_ROW_NUMBER, names)
    first = next((at for at in range(len(names)) if at not in row_numbers), 0)
    named = find(_KEY, names)
    if len(named) > 1 or (not named and find(_ID_OF, names)[:1] not in ([], [first])):
        raise FileError(f"cannot tell which of {', '.join(names)} holds the keys", None, ("column", None))
    return named[0] if named else first
