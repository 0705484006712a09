"""`parabench leaderboard build` on 1,000 results."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from measure import Bench, Comparison

import parabench as pb

LIMIT_SECONDS = 20
CORPORA = {"ravdess": "ravdess", "emodb": "emodb", "speechocean-age": "speechocean762"}


def with_figures(fold: pb.FoldReport, random: np.random.Generator) -> pb.FoldReport:
    """Made-up plots of the size that `aggregation-svm` gives. Each fold's selection path is drawn apart."""
    paths = {"Per aggregation": list(pb.AGGREGATIONS), "Selection": random.permutation(list(pb.AGGREGATIONS)).tolist()}
    figures = tuple(
        pb.Figure(title=title, kind="bars", x_label="", y_label="", x=tuple(x), series={"": (*random.random(len(x)),)})
        for title, x in paths.items()
    )
    return fold.model_copy(update={"figures": figures})


def write_entries(bench: Bench, count: int) -> Path:
    """Real runs on three open corpora, with every prediction, copied under as many names as it takes."""
    folder, random = bench.folder(), np.random.default_rng(0)
    runs = [
        pb.run(task, "spectrogram-svm", data=bench.corpora / data, options={"input": kind}, out=bench.folder())
        for (task, data), kind in itertools.product(CORPORA.items(), ("mel", "mfcc"))
    ]
    for number in range(count):
        run = runs[number % len(runs)]
        names = {"run_id": f"{number:012x}", "variant": f"{run.variant} copy={number // len(runs)}"}
        entry = run.model_copy(update={**names, "folds": tuple(with_figures(fold, random) for fold in run.folds)})
        (folder / f"{number}.json").write_text(entry.to_json())
    return folder


def compare(bench: Bench, count: int = 1000) -> Iterator[Comparison]:
    site = bench.folder()
    built = bench.parabench("leaderboard", "build", write_entries(bench, count), "--out", site)
    pages, megabytes = len([*site.rglob("*.html")]), sum(file.stat().st_size for file in site.rglob("*.*")) / 1e6
    remark = f"{pages:,} pages, {megabytes:.0f} MB; peak {built.peak_gb:.2f} GB"
    work = f"Check {count:,} results and build their site"
    yield Comparison(work, built.seconds, LIMIT_SECONDS, "the limit", "1x", remark=remark)
