import threading
import time

import pytest

from pysetops._kernels import forced
from pysetops.io._threads import map_in_threads


@pytest.mark.parametrize("room", [0, 1])
def test_each_item_runs_once_when_a_thread_cannot_start(monkeypatch, room):
    start, started, calls = threading.Thread.start, [], []

    def start_if_there_is_room(thread):
        if len(started) == room:
            raise RuntimeError("can't start new thread")
        started.append(thread)
        start(thread)

    def square(item):
        calls.append(item)
        time.sleep(0.001)  # so that the pool has no idle thread for the next item
        return item**2

    monkeypatch.setattr(threading.Thread, "start", start_if_there_is_room)
    with forced(threads=4):
        assert list(map_in_threads(square, range(20))) == [item**2 for item in range(20)]
    assert sorted(calls) == list(range(20))
