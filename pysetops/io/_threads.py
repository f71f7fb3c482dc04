"""Python threads, for the work that native code does without the interpreter's lock."""

import concurrent.futures
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from itertools import chain, islice

from pysetops._kernels import get_num_threads


def map_in_threads[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    """Results in order. Unlike `Executor.map`, it draws only a few items ahead, which bounds memory."""
    rest, threads = iter(items), get_num_threads()
    first = list(islice(rest, 2))
    if len(first) < 2 or threads == 1:  # a thread takes longer to start than a small file to parse
        yield from map(function, chain(first, rest))
        return
    pending: deque[Callable[[], Result]] = deque()
    with ExitStack() as stack:
        pool = None
        for item in chain(first, rest):
            pending.append(_once(function, item))
            with suppress(RuntimeError):  # no thread can start, so this one will do the work below
                pool = pool or stack.enter_context(concurrent.futures.ThreadPoolExecutor(threads))
                pool.submit(pending[-1])
            if len(pending) > 2 * threads:
                yield pending.popleft()()
        while pending:
            yield pending.popleft()()


def _once[Item, Result](function: Callable[[Item], Result], item: Item) -> Callable[[], Result]:
    """The first caller does the work and any other waits for it, since a failed `submit` may still queue it."""
    claim, outcome = threading.Lock(), concurrent.futures.Future[Result]()

    def result() -> Result:
        if claim.acquire(blocking=False):
            try:
                outcome.set_result(function(item))
            except BaseException as error:
                outcome.set_exception(error)
        return outcome.result()

    return result
