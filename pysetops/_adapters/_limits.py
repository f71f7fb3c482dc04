"""The processors and memory that this process may use, inside a container or not."""

import math
import os

import proclimits


def usable_processors() -> int:
    # From Python 3.13 on, process_cpu_count also obeys PYTHON_CPU_COUNT.
    allowed = getattr(os, "process_cpu_count", os.cpu_count)() or 1
    if not hasattr(os, "process_cpu_count") and hasattr(os, "sched_getaffinity"):
        allowed = len(os.sched_getaffinity(0))
    return min(allowed, math.ceil(proclimits.get_cpu_limit() or allowed))


def total_memory() -> int:
    import psutil

    budget = proclimits.get_memory_budget()
    return int(budget.limit if budget else psutil.virtual_memory().total)


def free_memory() -> int:
    import psutil

    budget, free = proclimits.get_memory_budget(), int(psutil.virtual_memory().available)
    return min(free, budget.available) if budget else free
