"""Whatever table is accepted keeps every row, and its cells are those that Python's `csv` finds."""

import csv
import io
from unittest import mock

from hypothesis import given, settings
from hypothesis import strategies as st

import pysetops as ps
from pysetops.io import FileError, Options, _table, _text
from pysetops.io._layout import Layout
from pysetops.io._sample import Row

NAMES = ["oak", "ash", "elm", "NA", "A17", "#tag", "%20", "#N/A", "a b", "1", "30"]
NUMBERS = ["0", "1", "2", "30", "-4", "12345678", "123456789012", str(2**63)]
DELIMITERS = st.sampled_from(",;\t|")


def as_text(rows, delimiter, ends):
    return "".join(delimiter.join(row) + end for row, end in zip(rows, ends, strict=False))


@st.composite
def edge_tables(draw):
    """Rows of data, with or without a header, and with blank lines anywhere."""
    ids = st.sampled_from(draw(st.sampled_from([NAMES, NUMBERS])))
    extras = draw(st.sampled_from([[], [["2", "0.5", "NA", ""]], [NAMES], [["7"], NAMES]]))
    rows = draw(st.lists(st.tuples(ids, ids, *map(st.sampled_from, extras)), min_size=1, max_size=7))
    header = [("source", "target", "a", "b")[: len(rows[0])]] * draw(st.booleans())
    ends = draw(st.lists(st.sampled_from(["\n", "\r\n", "\n\n"]), min_size=8, max_size=8))
    return rows, bool(header), as_text(header + rows, draw(DELIMITERS), ends)


def is_word(cell):
    return not cell.lstrip("-").replace(".", "").isdigit()


@settings(max_examples=400)
@given(edge_tables())
def test_an_accepted_table_has_every_row(table):
    """Only a word above numbers makes a header, and only numbers in the first column make "#tag" a comment."""
    rows, has_header, text = table
    try:
        graph = ps.read_graph(io.StringIO(text))
    except FileError:
        return
    found = {frozenset(map(str, edge)) for edge in graph.labels[graph.edges].T.tolist()}
    starts_with_header = not has_header and any(
        is_word(cell) and not all(is_word(row[column]) for row in rows[1:])
        for column, cell in enumerate(rows[0])
    )
    for at, row in enumerate(rows):
        is_comment = row[0] in ("#tag", "%20") and any(not is_word(other[0]) for other in rows)
        is_header = at == 0 and starts_with_header
        assert row[0] == row[1] or frozenset(row[:2]) in found or is_comment or is_header


@settings(max_examples=200)
@given(
    rows=st.lists(st.tuples(*[st.text('ab1 ,;\t"\n\r\u00e9#', max_size=20)] * 3), max_size=6),
    delimiter=DELIMITERS,
    block_bytes=st.sampled_from([1, 7, 1 << 20]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_verbatim_cells_are_those_that_were_written(rows, delimiter, block_bytes, quoting):
    csv.writer(file := io.StringIO(newline=""), delimiter=delimiter, quoting=quoting).writerows(rows)
    layout = Layout(Options(comments=False), delimiter, "", [Row(1, ["a", "b", "c"])])
    with mock.patch.multiple(_text, BLOCK_BYTES=block_bytes, _HEAD_BYTES=1):
        text = _text.Text(io.BytesIO(file.getvalue().encode()).read)
        columns = _table.read_columns(text, layout, [_table.Column(at, _table.VERBATIM) for at in range(3)])
    cells = [[cell for chunk in chunks for cell in chunk.to_pylist()] for chunks in columns]
    assert list(zip(*cells, strict=True)) == [row for row in rows if "".join(row).strip(" \t")]


@given(
    rows=st.lists(st.tuples(st.integers(-(2**63), 2**63 - 1), st.floats(-1e14, 1e14)), min_size=1),
    delimiter=st.sampled_from([",", "\t", " ", "  ", ", "]),
    ends=st.lists(st.sampled_from(["\n", "\r\n", "\r", " \n"]), min_size=100, max_size=100),
)
def test_numbers_are_read_exactly(rows, delimiter, ends):
    text = as_text([map(repr, row) for row in rows], delimiter, ends)
    for column, expected in enumerate(zip(*rows[:100], strict=True)):
        found = ps.read_keys(io.StringIO(text), column=column, header=False, delimiter=delimiter[0])
        assert tuple(found.tolist()) == expected
