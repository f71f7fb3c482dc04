"""The one way a call is timed. It imports only the standard library, since apart.py uses it too."""

import itertools
import operator
import statistics
import timeit

ROUND_SECONDS = 1e-3  # long enough to hide the clock's own cost
TOTAL_SECONDS = 0.1
LONG_SECONDS = 1.5  # one call this slow is a good enough sample
MIN_ROUNDS = 3


def rotate(calls):
    """A function that makes the next of the calls: one small input repeated trains the branch predictor."""
    return map(operator.call, itertools.cycle(calls)).__next__


def plan(step):
    """How many rounds to time, and how many steps make a round."""
    seconds = timeit.timeit(step, number=1)
    if seconds > LONG_SECONDS:
        return 1, 1
    if seconds < ROUND_SECONDS:
        seconds = statistics.median(timeit.repeat(step, number=1, repeat=9))
    steps = max(1, int(ROUND_SECONDS / seconds))
    return max(MIN_ROUNDS, int(TOTAL_SECONDS / (steps * seconds))), steps


def median_seconds(step):
    rounds, steps = plan(step)
    # timeit turns the collector off, and pytest-benchmark, which times our side, does not.
    return statistics.median(timeit.repeat(step, "gc.enable()", number=steps, repeat=rounds)) / steps
