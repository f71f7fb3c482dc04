"""The ``pysetops`` command. The readers, which are slow to load, wait until the arguments are good."""

import os
import shlex
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from pysetops.cli._parser import parse

__all__ = ["main"]


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status.

    Parameters
    ----------
    argv : sequence of str, optional
        The arguments after the program's name. By default those of this process.

    Returns
    -------
    int
        0 on success and 1 for bad input. Bad usage raises ``SystemExit(2)``.

    Examples
    --------
    >>> import os
    >>> main(["union", "--count", os.devnull, os.devnull])
    0
    0
    """
    arguments = parse(argv)
    try:
        # Python's own handler would wait for a kernel to return. Only a file half written needs it.
        with _handling(signal.SIGINT, signal.SIG_DFL):
            from pysetops.cli._commands import run

            outcome = run(arguments)
        with _handling(signal.SIGTERM, lambda number, _: sys.exit(128 + number)):
            outcome.deliver(as_json=arguments.json)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:  # the reader, such as `head`, has all it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (ValueError, TypeError, OSError, MemoryError, ImportError, RuntimeError) as error:
        print(f"pysetops: {_one_line(error)}", file=sys.stderr)
        return 1
    return 0


@contextmanager
def _handling(number: signal.Signals, handler: Any) -> Iterator[None]:
    previous = signal.getsignal(number)
    if previous is not signal.SIG_IGN:  # as Ctrl-C is for a background job
        signal.signal(number, handler)
    try:
        yield
    finally:
        signal.signal(number, previous)


def _one_line(error: Exception) -> str:
    from pysetops.io import FileError

    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    message = error.describe(_as_flag) if isinstance(error, FileError) else str(error)
    return " ".join((f"out of memory. {message}" if isinstance(error, MemoryError) else message).splitlines())


def _as_flag(name: str, value: Any) -> str:
    """A reader's keyword argument as it is typed here: `header=False` is --no-header."""
    flag = name.removeprefix("has_").replace("_", "-")
    if value is None or isinstance(value, bool):
        return f"--no-{flag}" if value is False else f"--{flag}"
    text = ",".join(map(str, value)) if isinstance(value, tuple) else str(value)
    return f"--{flag} {shlex.quote(text.replace('\n', r'\n'))}"
