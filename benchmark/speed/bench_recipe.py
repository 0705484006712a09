"""The aggregation paper's recipe on EmoDB, from audio to score, against a plain script."""

import sys
from collections.abc import Iterator
from pathlib import Path

from measure import WAV2VEC2, Bench, Comparison, fetched


def compare(bench: Bench) -> Iterator[Comparison]:
    emodb, model = bench.corpora / "emodb", fetched(WAV2VEC2)
    ours = bench.run("emodb", "aggregation-svm", "--data", emodb, "--set", f"model={model}", "--set", "select=all")
    plain = bench.process(sys.executable, Path(__file__).with_name("plain_recipe.py"), emodb, model)
    yield Comparison(
        "aggregation-svm on emodb: eleven aggregations, C tuned, empty cache",
        ours.seconds,
        plain.seconds,
        "transformers + scikit-learn",
        "4x, under 2 GB",
        remark=f"UAR {ours.json()['score']:.1f} against {plain.json():.1f}; "
        f"{ours.peak_gb:.2f} GB against {plain.peak_gb:.2f} GB",
    )
