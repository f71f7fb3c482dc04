"""A text file as blocks of whole lines, whose start can be studied before it is consumed."""

import codecs
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from pysetops.io._errors import FileError

BLOCK_BYTES = 1 << 20
MAX_LINE_BYTES = 256 << 20
MAX_ROW_BYTES = 16 << 20  # of a row that quotes carry over several lines
_HEAD_BYTES = 1 << 18
_KEPT_REMARKS = 100  # at each end of a long run of them
_STUDIED_BYTES = 4096  # of a remark
_LINE = re.compile(rb"[^\r\n]*+(?:\r\n?|\n|(?<=.)\Z)")


class Line(NamedTuple):
    number: int
    text: str


class Text:
    """One pass over a stream. `line` and `offset` say where the part that is not yet consumed starts."""

    def __init__(self, read: Callable[[int], bytes]) -> None:
        self.line, self.offset, self._is_ended = 1, 0, True
        self._head, self._unread = b"", self._read_blocks(read)
        if self.head().startswith(codecs.BOM_UTF8):
            self.skip(len(codecs.BOM_UTF8))

    def head(self, size: int = 0) -> bytes:
        """Whole lines from the start: at least `size` bytes and more than one line, if the file has them."""
        while len(head := self._head) < max(size, _HEAD_BYTES) or all(
            head.find(end, 0, -2) < 0 for end in b"\n\r"
        ):
            if (block := next(self._unread, None)) is None:
                break
            self._head += block
        return head

    def skip(self, size: int) -> None:
        """Consume `size` bytes of the head."""
        self.line += count_lines(self._head[:size])
        self.offset += size
        self._head = self._head[size:]

    def skip_lines(self, count: int) -> None:
        while count and (head := self.head()):
            sizes = [len(line[0]) for line in islice(_LINE.finditer(head), count)]
            self.skip(sum(sizes))
            count -= len(sizes)

    def take_remarks(self, start: bytes) -> list[Line]:
        """Consume the blank lines and the comments at the top. `start` is a pattern for a comment's start."""
        run = re.compile(rb"(?:[ \t]*+(?:(?:%s)[^\r\n]*+)?(?:[\r\n]++|\Z))*+" % start)
        remarks: list[Line] = []
        while (found := run.match(self.head())) and found.end():
            if found[0].strip():
                lines = found[0].rstrip().splitlines()
                kept = (at for at in _ends_of(range(len(lines))) if lines[at].strip())
                remarks += [
                    Line(self.line + at, lines[at].strip(b" ")[:_STUDIED_BYTES].decode(errors="replace"))
                    for at in kept
                ]
                remarks = _ends_of(remarks)
            self.skip(found.end())
        return remarks

    def blocks(self) -> Iterator[bytes]:
        return filter(None, chain([self._head], self._unread))

    def require_last_line_ended(self) -> None:
        """For a file that has been read to its end, and whose writer ends every line."""
        if not self._is_ended:
            raise FileError("the last line has no end, so the file may be cut short inside a number")

    def _read_blocks(self, read: Callable[[int], bytes]) -> Iterator[bytes]:
        # Once glibc has freed a buffer of this size, it reuses smaller ones instead of mapping fresh pages for each.
        # Those page faults would take as long as the parsing, and threads would queue for them.
        np.empty(16 << 20, np.uint8)
        unfinished: list[bytes | memoryview] = []
        while data := read(BLOCK_BYTES):
            if b"\0" in data:
                raise FileError(
                    "the file holds zero bytes, so it is not UTF-8 text", None, ("encoding", None)
                )
            self._is_ended = data[-1:].isspace()
            # A CR at the very end may be the first half of a CR LF.
            if end := data.rfind(b"\n") + 1 or data.rfind(b"\r", 0, -1) + 1:
                yield b"".join([*unfinished, memoryview(data)[:end]])
                unfinished.clear()
            unfinished.append(data[end:])
            if sum(map(len, unfinished)) > MAX_LINE_BYTES:
                raise FileError(f"a line is longer than the limit of {MAX_LINE_BYTES >> 20} MiB")
        yield b"".join(unfinished)


def count_lines(data: bytes) -> int:
    return data.count(b"\n") + (data.count(b"\r") - data.count(b"\r\n") if b"\r" in data else 0)


def _ends_of[Item](items: Sequence[Item]) -> list[Item]:
    return [*items[:_KEPT_REMARKS], *items[_KEPT_REMARKS:][-_KEPT_REMARKS:]]
