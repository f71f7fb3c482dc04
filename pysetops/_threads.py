"""Python threads, for the work that NumPy and Arrow do without the interpreter's lock."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import chain, islice
from typing import TypeVar

from pysetops._kernels import get_num_threads

Item = TypeVar("Item")
Result = TypeVar("Result")


def map_in_threads(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Results in order. Unlike `Executor.map`, it draws only a few items ahead, which bounds memory."""
    rest = iter(items)
    first = list(islice(rest, 2))
    if len(first) < 2:  # a thread takes longer to start than a small file to parse
        yield from map(function, first)
        return

    import concurrent.futures  # which would slow every import of pysetops

    threads = get_num_threads()
    pending: deque[Callable[[], Result]] = deque()
    with ExitStack() as stack:
        pool = None
        for item in chain(first, rest):
            try:
                pool = pool or stack.enter_context(concurrent.futures.ThreadPoolExecutor(threads))
                pending.append(pool.submit(function, item).result)
            except RuntimeError:  # once the main thread has ended, executors neither load nor take work
                pending.append(partial(function, item))
            if len(pending) > 2 * threads:
                yield pending.popleft()()
        while pending:
            yield pending.popleft()()


def run_in_threads(action: Callable[[Item], object], items: Iterable[Item]) -> None:
    for _ in map_in_threads(action, items):
        pass
