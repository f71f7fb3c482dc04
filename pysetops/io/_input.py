"""Opening a path, standard input or a file object as decompressed bytes."""

import codecs
import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from pysetops.io._errors import naming
from pysetops.io._formats import BINARY_FORMATS, CODECS, EDGE_LIST_HEADER, format_of
from pysetops.io._options import Options
from pysetops.io._text import Text

type FilePath = str | os.PathLike[str]
type Source = FilePath | IO[Any]
STANDARD_STREAM = "-"


@dataclass(frozen=True)
class Input:
    name: str
    format: str  # by the option, or else the first bytes, or else the name
    stream: Any
    path: Path | None  # of a folder, or of a file whose bytes are the stream's
    options: Options

    def text(self) -> Text:
        text = Text(self.stream.read)
        text.skip_lines(self.options.skip_rows)
        return text

    def seekable(self) -> Any:
        return self.stream if self.path else io.BytesIO(self.stream.read())


def name_of(source: Source) -> str:
    if isinstance(source, str | bytes | os.PathLike):
        return "standard input" if source == STANDARD_STREAM else os.fsdecode(source)
    if not hasattr(source, "read"):
        raise TypeError(f"path must be a file's name or an open file, not {type(source).__name__}")
    return name if isinstance(name := getattr(source, "name", None), str) and name else "the open file"


@contextmanager
def open_input(source: Source, options: Options) -> Iterator[Input]:
    """Text comes as UTF-8. Any fault that is raised inside names the file."""
    name = name_of(source)
    with naming(name), ExitStack() as stack:
        if source == STANDARD_STREAM and sys.stdin is None:
            raise ValueError("it is closed")
        given: Any = sys.stdin.buffer if source == STANDARD_STREAM else source
        path = None if hasattr(given, "read") else Path(name)
        if path and path.is_dir():
            yield Input(name, "parquet", None, path, options)
            return
        file: Any = stack.enter_context(path.open("rb") if path else io.BufferedReader(_Bytes(given)))
        stream, start = file, file.peek(16)
        format = next((format for magic, format in BINARY_FORMATS.items() if start.startswith(magic)), None)
        if format is None:
            if options.progress:
                stream = stack.enter_context(_with_progress_bar(file, name, path))
            if decompress := next((wrap for magic, wrap in CODECS.values() if re.match(magic, start)), None):
                stream = io.BufferedReader(_Bytes(stack.enter_context(decompress(stream, "rb"))))
            elif path and path.suffix.lower() in CODECS and (path.suffix != ".zst" or len(start) < 4):
                raise ValueError(f"the file is named {path.suffix} but does not hold compressed data")
            is_utf16 = stream.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
            encoding = "utf-16" if is_utf16 and not options.encoding else options.encoding
            if encoding and not isinstance(given, io.TextIOBase):
                stream = io.BufferedReader(_Bytes(io.TextIOWrapper(stream, encoding, newline="")))
            format = "edges" if stream.peek(16).startswith(EDGE_LIST_HEADER.encode()) else None
        is_plain = path and path.is_file() and getattr(stream, "raw", None) is file.raw
        yield Input(
            name, options.format or format or format_of(name), stream, path if is_plain else None, options
        )


class _Bytes(io.RawIOBase):
    """Anything with `read` as a stream of bytes, whose closing leaves the caller's file open."""

    def __init__(self, file: Any) -> None:
        self._file, self._unread = file, memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self._unread:
            data = self._file.read(len(buffer))
            self._unread = memoryview(data.encode() if isinstance(data, str) else data)
        size = min(len(buffer), len(self._unread))
        buffer[:size], self._unread = self._unread[:size], self._unread[size:]
        return size


def _with_progress_bar(file: Any, name: str, path: Path | None) -> Any:
    from tqdm import tqdm

    size = path.stat().st_size if path else None
    units = {"unit": "B", "unit_scale": True, "bytes": False}
    return tqdm.wrapattr(
        file, "read", total=size or None, desc=Path(name).name, delay=0.5, leave=False, **units
    )
