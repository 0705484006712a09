"""The audit and the permutation test against the time that they are allowed, and what the shortcut costs a run."""

import sys
from collections.abc import Iterator

from measure import Bench, Comparison, timed

import parabench as pb
from parabench.corpus.loading import load_dataset
from parabench.corpus.task_lookup import find_task
from parabench.features.store import FeatureStore
from parabench.run.shortcut import RecordingMeasures
from parabench.run.shortcut_baseline import shortcut_outputs


def compare(bench: Bench) -> Iterator[Comparison]:
    ravdess = bench.corpora / "ravdess"
    audit = bench.parabench("audit", "--task", "ravdess", "--data", ravdess)
    yield Comparison("audit of RAVDESS, empty cache", audit.seconds, 15, "its allowance", "1x")

    cache, out = bench.folder(), bench.folder()
    als = ("--task", bench.corpora / "als/labels.csv", "--target", "diagnosis")
    bench.parabench("run", *als, "--method", "spectrogram-svm", "--out", out, cache=cache)
    [run] = out.glob("*/result.json")
    report = bench.parabench("report", run, "--permutations", 1000, "--json", cache=cache)
    remark = f"p = {report.json()['permutation']['p']:.2g}"
    yield Comparison("1,000 permutations on als", report.seconds, 60, "its allowance", "1x", remark=remark)

    dataset = load_dataset(find_task("ravdess"), ravdess)
    store = FeatureStore(dataset.sources, pb.Runtime.detect("cpu"))
    measuring, _ = timed(lambda: store.prepare([RecordingMeasures()]))
    fitting, _ = timed(lambda: shortcut_outputs(pb.Shortcut(), dataset, store))
    importing = bench.process(sys.executable, "-c", "import sklearn.discriminant_analysis").seconds
    remark = f"measuring the audio takes {measuring:.2g} s, once"
    yield Comparison(
        "the shortcut's fits on RAVDESS", fitting, importing, "importing scikit-learn", "1x", remark=remark
    )
