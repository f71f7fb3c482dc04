"""The one error for whatever is wrong or unclear in a file."""

import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


class FileError(ValueError):
    """A fault in a file. Each of `options` is a keyword and a value (or None) that could settle it."""

    file: str | None = None

    def __init__(self, cause: str, line: int | None = None, *options: tuple[str, Any]) -> None:
        super().__init__(cause)
        self.cause, self.line, self.options = cause, line, options

    def describe(self, spell: Callable[[str, Any], str]) -> str:
        """The message, with each option as `spell` writes it."""
        line = f"line {self.line}" if self.line else None
        message = ": ".join(filter(None, [self.file, line, self.cause]))
        cures = " or ".join(spell(*option) for option in self.options)
        return f"{message}; pass {cures}" if cures else message

    def __str__(self) -> str:
        return self.describe(lambda name, value: f"`{name}`" if value is None else f"`{name}={value!r}`")


def in_doubt(doubt: str, line: int, option: str) -> FileError:
    return FileError(f"cannot tell whether {doubt}", line, (option, True), (option, False))


def shown(value: Any) -> str:
    return repr(f"{value[:80]}..." if isinstance(value, str) and len(value) > 80 else value)


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Report every fault in a file's content as a `FileError` that starts with the file's name."""
    try:
        yield
    except (ValueError, EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        if getattr(error, "errno", None) is not None:  # the system's fault, not the content's
            raise
        if isinstance(error, FileError):
            fault = error
        elif isinstance(error, UnicodeError):
            fault = FileError(f"the text cannot be decoded ({error})", None, ("encoding", None))
        else:
            fault = FileError(
                str(error) if isinstance(error, ValueError) else f"the file is damaged or cut short ({error})"
            )
        fault.file = fault.file or name
        raise fault from None
