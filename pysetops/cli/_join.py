"""The join command."""

from argparse import Namespace
from dataclasses import replace
from functools import partial

import pysetops as ps
from pysetops import io
from pysetops._keys import to_numpy
from pysetops.cli._options import options_of
from pysetops.cli._outcome import Outcome


def join(arguments: Namespace, outcome: Outcome) -> None:
    options = options_of(arguments)
    with outcome.phase("read"):
        left = io.read_rows(arguments.first, replace(options, columns=arguments.on or arguments.left_on))
        right = io.read_rows(
            arguments.others[0],
            replace(options, columns=arguments.on or arguments.right_on),
            keys_only=arguments.how in ("semi", "anti"),
        )
    with outcome.phase("join"):
        pairs = ps.join_indices(*io.keys_to_join(left, right, options.as_text), how=arguments.how)
        positions = [to_numpy(side) for side in pairs]  # keys of text would leave them in Arrow
        joined = io.Joined.of(left, right, positions, arguments.how, shares_keys=bool(arguments.on))
    outcome.facts |= {"columns": joined.names, "count": len(pairs.left), "device": "cpu"}
    if arguments.output or not arguments.json:
        outcome.write = partial(joined.write, arguments.output or "-")
    else:
        outcome.facts["rows"] = joined.to_lists()
