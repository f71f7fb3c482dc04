"""What people use today, each driven the fastest way we know. A peer is imported only when timed."""

import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from race import MissingPeerError, Program


def path_in(variable):
    if variable not in os.environ:
        raise MissingPeerError(f"{variable} is not set")
    return os.environ[variable]


def output_of(*command, **environment):
    arguments = [str(part) for part in command]
    return subprocess.check_output(arguments, env=os.environ | environment, text=True)


def apart(name, flatten=list):
    """A peer of apart.py, which gets the arrays that flatten(arguments) gives."""

    def measure(inputs):
        python, timer = path_in("PYSETOPS_PEER_PYTHON"), Path(__file__).parents[1] / "apart.py"
        with tempfile.TemporaryDirectory() as folder:
            for number, arguments in enumerate(inputs):
                np.savez(Path(folder, f"{number}.npz"), *flatten(arguments))
            seconds = float(output_of(python, timer, name, folder))
            answer = [array[()] for array in np.load(Path(folder, "answer.npz")).values()]
        return seconds, answer[0] if len(answer) == 1 else answer

    return Program(name, measure)
