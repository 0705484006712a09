"""A result in a few lines."""

from collections import Counter
from collections.abc import Sequence
from html import escape

lazy from rich.table import Table

from parabench.contracts.metrics import METRICS
from parabench.results.result import Result
from parabench.util.terminal import console, print_table


def headline(result: Result) -> str:
    metric = METRICS[result.metric]
    if result.score is None:
        return "No score: there are no test labels"
    text = f"{metric.label} {metric.format(result.score)}"
    if result.interval and result.bootstrap:
        low, high = map(metric.format, result.interval)
        text += f"  (95% interval {low} to {high}, over {result.bootstrap.groups} {result.bootstrap.unit}s)"
    return text


def summary_rows(result: Result) -> list[tuple[str, str]]:
    """(label, text) for whatever this result has to tell."""
    metric, run = METRICS[result.metric], result.provenance
    others = {name: value for name, value in result.metrics.items() if name not in (result.metric, "recall")}
    marks = [
        f"{result.protocol} protocol",
        "uses the test audio as a whole, ranked apart" * (result.track == "whole-test-set"),
        "self-reported" * result.self_reported,
        "speaker overlap cannot be checked" * (result.speaker_check == "unverifiable"),
    ]
    rows = [
        ("Scored", f"{result.n_clips} clips" + ", fused per speaker" * (result.card.unit == "speaker")),
        (
            "Per recording",
            "" if result.per_recording_score is None else metric.format(result.per_recording_score),
        ),
        (
            "Tuning score",
            "" if result.tuning_score is None else f"{metric.format(result.tuning_score)}, not ranked",
        ),
        ("Folds", _fold_spread(result)),
        ("Recall", ", ".join(f"{name} {value:.1f}" for name, value in result.class_recall.items())),
        (
            "Also",
            ", ".join(f"{METRICS[name].label} {METRICS[name].format(value)}" for name, value in others.items()),
        ),
        *(("Chosen" * (place == 0), text) for place, text in enumerate(_choices(result))),
        ("Run", "; ".join(filter(None, marks))),
        *(
            ("Note", f"{note.text} {', '.join(note.names[:5])}{' ...' * (len(note.names) > 5)}")
            for note in result.notes
        ),
        ("Time", ", ".join(f"{stage} {seconds:.1f} s" for stage, seconds in run.seconds.items())),
    ]
    return [(label, text.strip()) for label, text in rows if text]


def title(result: Result) -> str:
    return f"{result.method} on {result.task}" + " (synthetic audio, not speech)" * result.synthetic


def _fold_spread(result: Result) -> str:
    if result.fold_mean is None or result.fold_sd is None:
        return ""
    show = METRICS[result.metric].format
    return f"{show(result.fold_mean)} ± {show(result.fold_sd)} (mean and SD of {len(result.folds)})"


def _choices(result: Result) -> list[str]:
    counts: dict[str, Counter] = {}
    for fold in result.folds:
        for name, value in fold.choices.items():
            counts.setdefault(name, Counter())[f"{value:g}" if isinstance(value, float) else str(value)] += 1
    return [
        f"{name}: "
        + ", ".join(f"{value} ({n}×)" if len(values) > 1 else value for value, n in values.most_common(4))
        + ", ..." * (len(values) > 4)
        for name, values in counts.items()
    ]


def summary_html(result: Result) -> str:
    """The summary as a notebook shows it."""
    rows = "".join(
        f'<tr><th>{escape(label)}</th><td style="text-align: left">{escape(text)}</td></tr>'
        for label, text in summary_rows(result)
    )
    return f"<p><b>{escape(title(result))}</b><br>{escape(headline(result))}</p><table>{rows}</table>"


def print_overview(results: Sequence[Result]) -> None:
    """A line per result, then where their files are."""
    print_table(["Task", "Method", "Score", "95% interval"], map(_overview_row, results))
    for folder in dict.fromkeys(result.path.parent.parent for result in results if result.path):
        console().print(f"Files: {folder}", soft_wrap=True)


def _overview_row(result: Result) -> tuple[str, ...]:
    metric, seed = METRICS[result.metric], result.provenance.seed
    over_clips = result.bootstrap is not None and result.bootstrap.unit == "clip"
    return (
        result.task + " (not speech)" * result.synthetic + " (incomplete)" * (not result.complete),
        f"{result.method} {result.variant}".strip()
        + f" (seed {seed})" * bool(seed)
        + " (whole test set)" * (result.track == "whole-test-set"),
        "no test labels" if result.score is None else f"{metric.label} {metric.format(result.score)}",
        " to ".join(map(metric.format, result.interval or ())) + " (over clips: too narrow)" * over_clips,
    )


def print_summary(result: Result) -> None:
    """Print what `parabench run` prints."""
    table, output = Table.grid(padding=(0, 2)), console()
    table.add_column(style="dim", no_wrap=True)
    table.add_column(overflow="fold")
    for row in summary_rows(result):
        table.add_row(*row)
    output.print(f"\n{title(result)}", style="bold")
    output.print(f"{headline(result)}\n", style="bold green")
    output.print(table)
    if result.path:
        output.print(f"\nFiles: {result.path.parent}", soft_wrap=True)
