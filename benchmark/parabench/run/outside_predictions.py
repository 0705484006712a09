"""Score predictions that another tool made."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast, get_args

from parabench.compute.versions import versions
from parabench.contracts.options import options_of
from parabench.contracts.run_key import code_key
from parabench.corpus.loading import load_dataset
from parabench.corpus.task_lookup import TaskLike, find_task
from parabench.plugins.registry import registry
from parabench.readers.tables import read_table
from parabench.results.provenance import command_line, now
from parabench.results.result import Provenance, Result, Track
from parabench.results.scoring import score_outputs, write_result
from parabench.run.prediction_table import read_predictions
from parabench.util.errors import ParabenchError, unknown_name
from parabench.util.files import digest


def score(
    task: TaskLike,
    predictions: str | Path,
    *,
    data: str | Path | None = None,
    target: str | None = None,
    task_options: Mapping[str, Any] | None = None,
    name: str | None = None,
    track: str | None = None,
    description: str = "",
    url: str = "",
    out: str | Path = "results",
) -> Result:
    """Do what `parabench score` does. The result is marked as self-reported, under the method `name`."""
    if track is not None and track not in get_args(Track):
        raise unknown_name("track", track, get_args(Track))
    chosen_task, path = find_task(task, target, task_options), Path(predictions)
    file = path / "predictions.csv" if path.is_dir() else path
    method = _name_after(file) if name is None else _checked_name(name)
    table = read_table(file, ("file", "prediction"))
    predicted = read_predictions(table, load_dataset(chosen_task, Path(data) if data else None))
    dataset, outputs = predicted.dataset, predicted.outputs
    if dataset.card.classes and dataset.metric.compares_clips and not predicted.ranked:
        raise ParabenchError(
            f"{file}: {dataset.metric.label} needs a score_CLASS column per class, highest for the prediction."
        )
    fields = score_outputs(dataset, outputs, ranked_scores=predicted.ranked)
    fields["notes"] += predicted.notes
    # Files are often named alike, so only a name that the user gave makes two of them one system.
    variant = f"predictions={fields['outputs_digest'][:6]}" if name is None else ""

    plugins = registry().entries_of(chosen_task, dataset.metric)
    words = ["score"]
    for plugin_file in dict.fromkeys(entry.package for entry in plugins if entry.file):
        words += ["--plugin", plugin_file]
    words += chosen_task.command_words()
    if name is not None:
        words += ["--name", method]
    if track not in (None, "undeclared"):
        words += ["--track", str(track)]
    scored_as = [
        dataset.name,
        dataset.secret,
        dataset.card.model_dump(mode="json"),
        code_key(None, type(dataset.metric)),
    ]
    result = Result(
        **fields,
        run_id=digest(scored_as, [method, variant, track, description, url], outputs.tolist())[:12],
        method=method,
        variant=variant,
        method_description=description,
        method_url=url,
        track=cast(Track, track or "undeclared"),
        self_reported=True,
        speaker_check="not run" if dataset.speakers_checked else "unverifiable",
        provenance=Provenance(
            command=command_line(*words, file.name),
            created=now(),
            task_options=options_of(chosen_task),
            versions=versions(entry.package for entry in plugins if not entry.file),
        ),
    )
    return write_result(result, dataset, outputs, Path(out))


def _checked_name(name: str) -> str:
    tidy = " ".join(name.split())
    if not tidy or not tidy.isprintable():
        raise ParabenchError(f"The name {name!r} is blank or cannot be printed. Give the system a name that shows.")
    if _is_installed(tidy):
        raise ParabenchError(
            f"'{tidy}' is the name of an installed method, and these predictions would pass for its own. "
            f"Choose another, such as 'my-{tidy}'."
        )
    return tidy


def _name_after(file: Path) -> str:
    """The file's name or, where that says nothing, its folder's."""
    stem = file.stem.strip()
    if stem.lower() in ("", "predictions", "outputs"):
        stem = file.resolve().parent.name.strip() or "predictions"
    return f"my-{stem}" if _is_installed(stem) else stem


def _is_installed(name: str) -> bool:
    return name.casefold() in map(str.casefold, registry().entries["method"])
