"""A text file as numbered lines at its start, and as blocks of whole lines for the bulk."""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import BinaryIO, NamedTuple

import numpy as np

from pysetops.io._streams import FilePath, open_input

BLOCK_BYTES = 2 << 20
# A quoted cell may span lines, but an inch mark must not draw the rest of the file into one block.
_LONGEST_QUOTE_IN_LINES = 1000


class Line(NamedTuple):
    number: int
    text: str


class Block(NamedTuple):
    first_line: int
    data: bytes

    def lines(self) -> Iterator[Line]:
        # Bytes that are not UTF-8 are harmless in a comment, so they are refused only in a cell that is used.
        text = io.TextIOWrapper(io.BytesIO(self.data), "utf-8", "surrogateescape")
        return (Line(number, line.rstrip("\n")) for number, line in enumerate(text, self.first_line))


class Text:
    """One pass over a stream, whose start can be looked at any number of times before it is consumed."""

    def __init__(self, stream: BinaryIO) -> None:
        self._unread = _blocks(stream)
        self._held: list[Block] = []

    def peek(self) -> Iterator[Line]:
        for block in self._held:
            yield from block.lines()
        for block in self._unread:
            self._held.append(block)
            yield from block.lines()

    def skip_through(self, number: int) -> None:
        """Drop the lines up to and including line `number`."""
        held, self._held = iter(self._held), []
        for first_line, data in chain(held, self._unread):
            if first_line > number:
                self._held = [Block(first_line, data), *held]
            elif rest := b"".join(data.splitlines(keepends=True)[number + 1 - first_line :]):
                self._held = [Block(number + 1, rest), *held]
            if self._held:
                return

    def blocks(self) -> Iterator[Block]:
        return chain(self._held, self._unread)


@contextmanager
def open_text(path: FilePath, skip_rows: int) -> Iterator[Text]:
    with open_input(path) as stream:
        text = Text(stream)
        text.skip_through(skip_rows)
        yield text


def _blocks(stream: BinaryIO) -> Iterator[Block]:
    # Once glibc has freed a buffer of this size, it reuses smaller ones instead of mapping fresh pages for each.
    # Those page faults would take as long as the parsing, and threads would queue for them.
    np.empty(8 * BLOCK_BYTES, np.uint8)
    line = 1
    while data := stream.read(BLOCK_BYTES):
        data = b"".join([data, stream.readline()])  # which, unlike adding, lets other threads run
        if b'"' in data:
            data += _rest_of_quote(stream, data.count(b'"'))
        if b"\0" in data:
            raise ValueError("the file holds zero bytes, so it is not UTF-8 text; save it as UTF-8")
        yield Block(line, data.removeprefix(codecs.BOM_UTF8) if line == 1 else data)
        line += _count_line_ends(data)


def _rest_of_quote(stream: BinaryIO, quotes: int) -> bytes:
    lines: list[bytes] = []
    while quotes % 2 and len(lines) < _LONGEST_QUOTE_IN_LINES:
        lines.append(stream.readline())
        quotes += lines[-1].count(b'"')
    return b"".join(lines)


def _count_line_ends(data: bytes) -> int:
    codes = np.frombuffer(data, np.uint8)
    ends = codes == ord("\n")
    if b"\r" in data:
        ends[:-1] |= (codes[:-1] == ord("\r")) & ~ends[1:]
    return int(np.count_nonzero(ends))
