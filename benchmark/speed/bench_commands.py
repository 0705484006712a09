"""The commands that should feel quick, each as a whole process, against the time that it is allowed."""

from collections.abc import Iterator

from measure import Bench, Comparison


def compare(bench: Bench) -> Iterator[Comparison]:
    for word in ("--help", "list"):
        seconds = min(bench.parabench(word).seconds for _ in range(3))
        yield Comparison(f"parabench {word}", seconds, 0.5, "its allowance", "1x")
    demo = bench.parabench("demo", "--out", bench.folder())
    yield Comparison("parabench demo, empty cache", demo.seconds, 60, "its allowance", "1x")
