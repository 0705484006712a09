"""A result in a few lines."""

import statistics
from collections import Counter
from collections.abc import Sequence
from html import escape

lazy from rich.table import Table

from parabench.contracts.clip import Note
from parabench.results.fields import ResultFields, metric_of
from parabench.results.wording import (
    SPEAKERS_NOT_CHECKED,
    corpus_marks,
    drawn_text,
    entry_name,
    method_marks,
    seen_text,
    span,
    with_marks,
)
from parabench.util.terminal import console, print_table

_TRACKS = {
    "whole-test-set": "uses the test audio as a whole, ranked apart",
    "undeclared": "track not declared, ranked apart until --track gives it",
}


def title(result: ResultFields) -> str:
    text = f"{result.method} on {result.task}"
    if result.trained_on:
        text += f", trained on {' + '.join(result.trained_on)}"
    if result.synthetic:
        text += " (synthetic audio, not speech)"
    return text


def headline(result: ResultFields) -> str:
    metric = metric_of(result)
    if result.score is None:
        return "No score: there are no test labels"
    remarks = []
    if result.interval:
        remarks.append(f"95% interval {span(result.interval, metric)}, over {drawn_text(result)}")
    if result.speakers_unchecked:
        remarks.append(SPEAKERS_NOT_CHECKED)
    text = f"{metric.label} {metric.format(result.score)}"
    return f"{text}  ({'; '.join(remarks)})" if remarks else text


def summary_rows(result: ResultFields) -> list[tuple[str, str]]:
    """(label, text) for whatever this result has to tell."""
    show = metric_of(result).format
    fused = ", fused per speaker" if result.card.unit == "speaker" else ""
    rows = [("Scored", f"{result.n_clips} clips{fused}")]
    if result.shortcut:
        rows.append(("Shortcuts", result.shortcut.sentence(show)))
    if result.per_recording_score is not None:
        rows.append(("Per recording", show(result.per_recording_score)))
    if result.tuning_score is not None:
        rows.append(("Tuning score", f"{show(result.tuning_score)}, not ranked"))
    if scores := result.repeat_scores:
        spread = f"{show(min(scores))} to {show(max(scores))}, SD {show(statistics.stdev(scores))}"
        rows.append(("Deals", f"{spread} (the score is the mean of {len(scores)} deals of the speakers into folds)"))
    if result.fold_mean is not None and result.fold_sd is not None:
        count = sum(fold.score is not None for fold in result.folds) or len(result.folds)
        rows.append(("Folds", f"{show(result.fold_mean)} ± {show(result.fold_sd)} (mean and SD of {count})"))
    rows.append(("Recall", ", ".join(f"{name} {value:.1f}" for name, value in result.class_recall.items())))
    rows.append(("Also", _other_metrics(result)))
    rows += [("" if place else "Chosen", text) for place, text in enumerate(_choices(result))]
    if result.seen_corpora != ():
        rows.append(("Model has seen", seen_text(result)))
    rows.append(("Run", _run_marks(result)))
    rows += [("Note", _note(note)) for note in result.notes]
    rows.append(("Time", ", ".join(f"{stage} {seconds:.1f} s" for stage, seconds in result.provenance.seconds.items())))
    return [(label, text) for label, text in rows if text]


def _other_metrics(result: ResultFields) -> str:
    others = [metric_of(result, name) for name in result.metrics if name not in (result.metric, "recall")]
    return ", ".join(f"{metric.label} {metric.format(result.metrics[metric.name])}" for metric in others)


def _run_marks(result: ResultFields) -> str:
    marks = [f"{result.protocol} protocol"]
    if result.track in _TRACKS:
        marks.append(_TRACKS[result.track])
    if result.self_reported:
        marks.append("self-reported")
    if result.speakers_unchecked:
        marks.append("speaker overlap cannot be checked")
    return "; ".join(marks)


def _first_few(texts: Sequence[str], most: int) -> str:
    return ", ".join([*texts[:most], "..."] if len(texts) > most else texts)


def _note(note: Note) -> str:
    return f"{note.text} {_first_few(note.names, 5)}".strip()


def _choices(result: ResultFields) -> list[str]:
    counts: dict[str, Counter] = {}
    for fold in result.folds:
        for name, value in fold.choices.items():
            counts.setdefault(name, Counter())[f"{value:g}" if isinstance(value, float) else str(value)] += 1
    lines = []
    for name, values in counts.items():
        texts = [f"{value} ({n}×)" for value, n in values.most_common()] if len(values) > 1 else list(values)
        lines.append(f"{name}: {_first_few(texts, 4)}")
    return lines


def summary_html(result: ResultFields) -> str:
    """The summary as a notebook shows it."""
    rows = "".join(
        f'<tr><th>{escape(label)}</th><td style="text-align: left">{escape(text)}</td></tr>'
        for label, text in summary_rows(result)
    )
    return f"<p><b>{escape(title(result))}</b><br>{escape(headline(result))}</p><table>{rows}</table>"


def print_overview(results: Sequence[ResultFields]) -> None:
    """A line per result, what holds for all of a task's results, and where their files are."""
    shared = {}
    for task in dict.fromkeys(result.task for result in results):
        first, *others = (corpus_marks(result) for result in results if result.task == task)
        shared[task] = [mark for mark in first if all(mark in other for other in others)]
    rows = [_overview_row(result, shared[result.task]) for result in results]
    print_table(["Task", "Method", "Score", "95% interval", "Shortcuts alone"], rows)
    output = console()
    for task, marks in shared.items():
        if marks:
            output.print(f"{task}: {'; '.join(marks)}", soft_wrap=True)
    if any(result.shortcut and not result.shortcut.ahead for result in results):
        output.print("! The method is not clearly ahead of duration, level, silence and channel alone.", soft_wrap=True)
    for folder in dict.fromkeys(result.path.parent.parent for result in results if result.path):
        output.print(f"Files: {folder}", soft_wrap=True)


def _overview_row(result: ResultFields, said_below: Sequence[str]) -> tuple[str, ...]:
    metric, seed = metric_of(result), result.provenance.seed
    marks = [f"seed {seed}"] if seed else []
    marks += [mark for mark in (*corpus_marks(result), *method_marks(result)) if mark not in said_below]
    interval = span(result.interval, metric)
    if result.bootstrap and result.bootstrap.unit == "clip":
        interval += " (over clips: too narrow)"
    shortcut = ""
    if result.shortcut:
        shortcut = metric.format(result.shortcut.score) + ("" if result.shortcut.ahead else " !")
    score = "no test labels" if result.score is None else f"{metric.label} {metric.format(result.score)}"
    return result.task, with_marks(entry_name(result), marks), score, interval, shortcut


def print_summary(result: ResultFields) -> None:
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
