"""How the default `spectrogram-svm` grows with the clips and the classes, and `layer-fusion`'s learning."""

from collections.abc import Iterator

from bench_spectrogram import write_stand_in
from measure import Bench, Comparison, Finished, fetched


def _default_run(bench: Bench, clips: int, classes: int = 4) -> Finished:
    table = write_stand_in(bench.corpora, bench.folder(), clips, classes)
    return bench.run(table, "spectrogram-svm", "--target", "effort")


def _remark(run: Finished) -> str:
    result = run.json()
    learning = result["provenance"]["seconds"]["learning"]
    solver = result["folds"][0]["choices"]["solver"]
    return f"UAR {result['score']:.1f} by {solver}; {learning:.0f} s of learning; {run.peak_gb:.2f} GB"


def compare(bench: Bench, most_clips: int = 100_000, classes: int = 200) -> Iterator[Comparison]:
    small, large = (_default_run(bench, most_clips // share) for share in (100, 10))
    work = f"Default spectrogram-svm, {most_clips // 10:,} stand-in clips, empty cache"
    yield Comparison(work, large.seconds, 10 * small.seconds, "ten times a tenth of it", "1", remark=_remark(large))

    huge = _default_run(bench, most_clips)
    work = f"The same, {most_clips:,} clips"
    target = "10 minutes, 4 GB"
    yield Comparison(work, huge.seconds, 10 * large.seconds, "ten times a tenth of it", target, remark=_remark(huge))

    many = _default_run(bench, most_clips // 5, classes)
    work = f"The same, {most_clips // 5:,} clips of {classes} classes: memory"
    yield Comparison(work, many.peak_gb, 2, "the aim", "1", unit="GB", remark=f"{many.seconds:.0f} s; {_remark(many)}")

    model = f"model={fetched('openai/whisper-small')}"
    result = bench.run("ravdess", "layer-fusion", "--data", bench.corpora / "ravdess", "--set", model).json()
    seconds = result["provenance"]["seconds"]
    work = "layer-fusion on RAVDESS: learning"
    remark = f"UAR {result['score']:.1f}"
    yield Comparison(work, seconds["learning"], seconds["extraction"], "its extraction", "", remark=remark)
