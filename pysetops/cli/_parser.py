"""The commands and their options."""

import argparse
import csv
from collections.abc import Sequence
from typing import Any

import pysetops

_SET_COMMANDS = {
    "intersect": "the keys that are in every file",
    "union": "the keys that are in any file",
    "difference": "the keys of the first file that are not in the others",
}
_DEVICES = ("auto", "cpu", "cuda")
_GRAPH_FORMATS = "edges mtx metis dimacs sif graphml gml gexf pajek adjlist parquet npy npz"
_YES_OR_NO = argparse.BooleanOptionalAction
_TO_FILE = "its extension gives the format"


class _StoreOnce(argparse.Action):
    """argparse's own action keeps the last of two values, and says nothing."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: str | None = None) -> None:
        if self.dest in (given := vars(namespace).setdefault("given", set())):
            raise argparse.ArgumentError(self, "may be given only once")
        given.add(self.dest)
        setattr(namespace, self.dest, values)


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="pysetops",
        description="Set operations, joins, sparse tensor products, triangle counts and matchings on files.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"pysetops {pysetops.__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for add in (
        _add_triangles,
        _add_match,
        _add_set_commands,
        _add_join,
        _add_similar,
        _add_multiply,
        _add_generate,
        _add_info,
    ):
        add(commands)
    examples = (command.epilog.splitlines()[1] for command in commands.choices.values() if command.epilog)
    parser.epilog = "\n".join(["examples:", *examples])
    arguments = parser.parse_args(argv)
    _check(commands.choices[arguments.command], arguments)
    return arguments


def _check(command: argparse.ArgumentParser, arguments: argparse.Namespace) -> None:
    for flag in ("json", "count"):
        if getattr(arguments, flag, False) and getattr(arguments, "output", None) == "-":
            command.error(f"--{flag} and an output of - cannot share standard output")
    if [getattr(arguments, "first", None), *getattr(arguments, "others", ())].count("-") > 1:
        command.error("standard input can be read only once")
    if getattr(arguments, "scheduler", None) and (arguments.output or arguments.device == "cuda"):
        command.error("--scheduler gives only the total, and counts on the workers' CPUs")
    if arguments.command in _SET_COMMANDS and len(arguments.column) not in (0, 1, 1 + len(arguments.others)):
        command.error("give --column once for all files, or once for each")
    if arguments.command == "join":
        _check_join(command, arguments)


def _check_join(command: argparse.ArgumentParser, arguments: argparse.Namespace) -> None:
    left, right = arguments.left_on, arguments.right_on
    if (left or right) if arguments.on else not (left and right):
        command.error("give either --on, or both --left-on and --right-on")
    if left and len(left) != len(right):
        command.error(f"--left-on and --right-on must name as many columns, not {len(left)} and {len(right)}")
    if arguments.device == "cuda":
        command.error("tables are joined on the CPU")


def _add_command(commands: Any, name: str, summary: str, example: str) -> argparse.ArgumentParser:
    command: argparse.ArgumentParser = commands.add_parser(
        name,
        help=summary,
        description=f"{summary[0].upper()}{summary[1:]}.",
        epilog=f"example:\n  pysetops {name} {example}".rstrip(),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    command.register("action", None, _StoreOnce)
    command.add_argument("--json", action="store_true", help="print one JSON object")
    if name != "info":
        auto = "auto takes the GPU only where it repays its start-up"
        command.add_argument("--device", choices=_DEVICES, default="auto", help=auto)
    return command


def _add_triangles(commands: Any) -> None:
    command = _add_command(
        commands, "triangles", "count a graph's triangles", "web.txt.gz --per-node out.csv"
    )
    command.add_argument(
        "--per-node", dest="output", type=_output, metavar="OUT", help=f"write each node's count; {_TO_FILE}"
    )
    command.add_argument("--scheduler", metavar="ADDRESS", help="read and count on this Dask cluster")
    _add_graph_input(command)


def _add_match(commands: Any) -> None:
    command = _add_command(
        commands, "match", "pair a graph's nodes, heaviest edge first", "roads.mtx -o pairs.csv"
    )
    command.add_argument(
        "-o", "--output", type=_output, metavar="OUT", help=f"write the pairs here; {_TO_FILE}"
    )
    command.add_argument("--seed", type=_count, default=0, metavar="N", help="settles ties (default 0)")
    _add_graph_input(command)


def _add_set_commands(commands: Any) -> None:
    for name, result in _SET_COMMANDS.items():
        command = _add_command(commands, name, f"list {result}", "monday.txt tuesday.txt -o out.txt")
        command.add_argument("first", metavar="A", help="keys in any order, or - for standard input")
        command.add_argument("others", metavar="B", nargs="+", help="more files of keys")
        command.add_argument(
            "-o", "--output", type=_output, metavar="OUT", help=f"write the keys here; {_TO_FILE}"
        )
        command.add_argument("--count", action="store_true", help="print the number of keys instead")
        repeats = "count each key as often as it occurs, as comm does"
        command.add_argument("--repeats", action="store_true", help=repeats)
        column = "the column of keys, by name or by position from 0; once for all files, or once for each"
        _add_table_options(command).add_argument(
            "--column", action="append", default=[], type=_column, metavar="C", help=column
        )


def _add_join(commands: Any) -> None:
    summary = "join the rows of two tables that have equal keys"
    command = _add_command(commands, "join", summary, "orders.csv users.parquet --on user_id -o out.csv")
    command.add_argument("first", metavar="A", help="CSV, TSV or Parquet, or - for standard input")
    command.add_argument("others", metavar="B", nargs=1, help="the right table")
    for flag, tables in {"--on": "both tables", "--left-on": "A", "--right-on": "B"}.items():
        columns = f"the key columns of {tables}, by name or by position from 0"
        command.add_argument(flag, type=_key_columns, metavar="C[,C...]", help=columns)
    kinds = ("inner", "left", "right", "outer", "semi", "anti")
    command.add_argument("--how", choices=kinds, default="inner", help="as in SQL (default inner)")
    command.add_argument(
        "-o", "--output", type=_output, metavar="OUT", help=f"write the rows here; {_TO_FILE}"
    )
    _add_table_options(command)


def _add_similar(commands: Any) -> None:
    command = _add_command(
        commands, "similar", "find the sets that are alike", "baskets.csv --top 5 -o alike.csv"
    )
    command.add_argument("table", metavar="FILE", help="(set, item) rows, or - for standard input")
    command.add_argument(
        "-o", "--output", type=_output, metavar="OUT", help=f"write the pairs here; {_TO_FILE}"
    )
    measures = ("jaccard", "containment", "cosine", "dot")
    command.add_argument("--measure", choices=measures, default="jaccard", help="the score (default jaccard)")
    command.add_argument(
        "--threshold", type=float, metavar="T", help="the lowest score (default 0.8, or none with --top)"
    )
    command.add_argument("--top", type=_count, metavar="K", help="list each set's K best matches")
    columns = "set, item and optionally value, by name or by position from 0"
    _add_table_options(command).add_argument("--columns", type=_columns, metavar="S,I[,V]", help=columns)


def _add_multiply(commands: Any) -> None:
    command = _add_command(
        commands, "multiply", "multiply sparse tensors cell by cell", "a.tns b.tns -o ab.tns"
    )
    command.add_argument("first", metavar="A", help="FROSTT or Matrix Market, or - for standard input")
    command.add_argument("others", metavar="B", nargs=1, help="the other factor")
    command.add_argument(
        "-o", "--output", type=_output, metavar="OUT", required=True, help="the product, as .tns or .mtx"
    )
    group = _add_reading_options(command)
    group.add_argument("--index-base", type=int, choices=(0, 1), help="what FROSTT coordinates count from")
    group.add_argument("--shape", type=_counts, metavar="N,N,...", help="the shape of both tensors")
    group.add_argument(
        "--no-values", dest="has_values", action="store_false", help="lines hold only coordinates"
    )


def _add_generate(commands: Any) -> None:
    command = _add_command(commands, "generate", "write a synthetic graph", "rmat 20 -o rmat20.txt")
    command.add_argument("kind", choices=("rmat", "mesh", "uniform"))
    size = "rmat has 2^SIZE nodes, mesh SIZE x SIZE, uniform SIZE"
    command.add_argument("size", type=_count, metavar="SIZE", help=size)
    command.add_argument(
        "-o", "--output", type=_output, metavar="OUT", required=True, help=f"the graph; {_TO_FILE}"
    )
    command.add_argument("--seed", type=_count, default=0, metavar="N", help="picks the graph (default 0)")


def _add_info(commands: Any) -> None:
    _add_command(commands, "info", "show the instruction set, the threads and the GPU", "")


def _add_graph_input(command: argparse.ArgumentParser) -> None:
    command.add_argument("graph", metavar="GRAPH", help="a graph's file, or - for standard input")
    group = _add_table_options(command)
    columns = "source, target and optionally weight, by name or by position from 0"
    group.add_argument("--columns", type=_columns, metavar="S,T[,W]", help=columns)
    group.add_argument(
        "--format",
        choices=_GRAPH_FORMATS.split(),
        metavar="F",
        help=f"in place of what the file says: {_GRAPH_FORMATS}",
    )


def _add_reading_options(command: argparse.ArgumentParser) -> Any:
    group = command.add_argument_group("reading")
    group.add_argument("--skip-rows", type=_count, default=0, metavar="N", help="pass over the first N lines")
    group.add_argument("--header", action=_YES_OR_NO, help="whether the first row names the columns")
    group.add_argument("--encoding", metavar="E", help="of text that is not UTF-8 or UTF-16, such as cp1252")
    return group


def _add_table_options(command: argparse.ArgumentParser) -> Any:
    group = _add_reading_options(command)
    group.add_argument(
        "--comments", action=_YES_OR_NO, help="whether lines that start with # or %% are comments"
    )
    group.add_argument(
        "--delimiter", type=_delimiter, metavar="D", help=r"such as ';' or '\t'; '\n' for none"
    )
    group.add_argument("--as-text", action="store_true", help="read ids as names, even those like numbers")
    return group


def _output(text: str) -> str:
    if not text or text.endswith("/"):
        raise argparse.ArgumentTypeError(f"{text!r} is not the name of a file")
    return "-" if text == "/dev/stdout" else text


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 0 or more")
    return int(text)


def _counts(text: str) -> list[int]:
    return [_count(part.strip()) for part in text.split(",")]


def _column(text: str) -> list[int | str]:
    return [int(text) if text.isdecimal() else text]


def _columns(text: str) -> list[int | str]:
    if text.count(",") not in (1, 2):
        raise argparse.ArgumentTypeError("give two or three columns, such as 0,1 or from,to,cost")
    return [column for part in text.split(",") for column in _column(part.strip())]


def _key_columns(text: str) -> list[int | str]:
    """A name with a comma goes in double quotes, as in the file."""
    names = [name.strip() for row in csv.reader(text.splitlines(), skipinitialspace=True) for name in row]
    if not names or not all(names):
        raise argparse.ArgumentTypeError("give one or more columns, such as id or 0,1")
    return [column for name in names for column in _column(name)]


def _delimiter(text: str) -> str:
    if len(delimiter := {r"\t": "\t", r"\n": "\n"}.get(text, text)) != 1 or not delimiter.isascii():
        raise argparse.ArgumentTypeError(f"{text!r} is not one ASCII character")
    return delimiter
