"""The readers' options, from a command's arguments."""

import sys
from argparse import Namespace
from dataclasses import fields

from pysetops import io


def options_of(arguments: Namespace) -> io.Options:
    given = {option.name for option in fields(io.Options)} & vars(arguments).keys()
    return io.Options(**{name: getattr(arguments, name) for name in given}, progress=sys.stderr.isatty())
