import threading
from types import SimpleNamespace

from parabench.util import threads


def test_only_a_run_of_slow_items_goes_to_other_threads(monkeypatch):
    costs, now = [1, 1, *[0] * 400, 1, *[0] * 20], [0.0]
    monkeypatch.setattr(threads, "time", SimpleNamespace(perf_counter=lambda: now[0]))
    caller = threading.current_thread()

    def work(number):
        now[0] += costs[number]
        return number, threading.current_thread() is caller

    numbers, here = zip(*threads.clip_map(work, range(len(costs)), threads=2, together=3), strict=True)
    assert numbers == tuple(range(len(costs)))
    stretch = 2 * 3 * threads._JOBS_A_THREAD
    assert here == (True, True, *[False] * stretch, *[True] * (len(costs) - 2 - stretch))
