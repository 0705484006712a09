"""What `parabench audit` and `parabench report` print: the findings in words, then the figures."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from rich.table import Table

from parabench.analysis.audit.record import Audit
from parabench.analysis.report.importances import LEADING, importance_metric
from parabench.analysis.report.record import Report
from parabench.contracts.metric import Metric
from parabench.results.findings import Estimate
from parabench.results.result import metric_of
from parabench.results.summary import title
from parabench.results.wording import span
from parabench.util.errors import listing
from parabench.util.terminal import console, print_table

_MOST_LISTED = 5


def print_audit(audit: Audit) -> None:
    metric = audit.metric
    _print_sentences(f"Audit of {audit.task}", [*audit.sentences, *audit.notes])
    _print_rows(
        ["Shortcut", metric.label, "95% interval", "Beats chance"],
        [(score.name, *_cells(score, metric), "yes" if score.flagged else "") for score in audit.scores],
    )
    copies = [
        f"{kind}: " + ", ".join(f"{name} ({label})" for name, label in zip(names, labels, strict=True))
        for kind, names, labels in audit.duplicates[["kind", "clips", "labels"]].to_numpy()
    ]
    unreadable = [f"{name}: {reason}" for name, reason in audit.unreadable.to_numpy()]
    for heading, lines in {"Unreadable": unreadable, "Silent": audit.silent, "Copies": copies}.items():
        if lines:
            console().print(f"{heading}:{listing(lines, _MOST_LISTED)}\n", soft_wrap=True)
    _print_page(audit.page)


def print_report(report: Report) -> None:
    findings, metric = report.findings, metric_of(report.result)
    _print_sentences(f"Report on {title(report.result)}", [*report.sentences, *report.notes])
    rows = []
    for name, estimate in findings.metrics.items():
        own, per_subject = report.metric_by_name[name], findings.subject_metrics.get(name)
        rows.append((own.label, *_cells(estimate, own), *(_cells(per_subject, own) if per_subject else ())))
    more = ["Per subject", "95% interval"] if findings.subject_metrics else []
    _print_rows(["Metric", "Value", "95% interval", *more], rows)
    _print_rows(
        ["Group", "Speakers", "Clips", metric.label, "95% interval"],
        [
            (f"{group.column}: {group.value}", str(group.n_speakers or ""), str(group.n_clips), *_cells(group, metric))
            for group in findings.groups
        ],
    )
    _print_rows(
        ["Test audio", metric.label, "95% interval", "Difference"],
        [
            (row.change, *_cells(row, metric), row.difference.text(metric.format_difference))
            for row in findings.robustness
        ],
    )
    _print_rows(
        ["Trained on", "Clips", metric.label, "95% interval"],
        [(f"{100 * row.fraction:g}%", f"{row.n_clips:.0f}", *_cells(row, metric)) for row in findings.learning_curve],
    )
    _print_rows(
        ["Feature", f"Loss in {importance_metric(report.result.card).label}", "More means"],
        [(row.feature, row.text("{:z.4f}".format), row.direction) for row in findings.importances[:LEADING]],
    )
    _print_page(report.page)


def _cells(estimate: Estimate, metric: Metric) -> tuple[str, str]:
    return metric.format(estimate.score), span(estimate.interval, metric)


def _print_sentences(heading: str, sentences: Iterable[str]) -> None:
    bullets = Table.grid(padding=(0, 1))
    bullets.add_column()
    bullets.add_column(overflow="fold")
    for sentence in sentences:
        bullets.add_row("-", sentence)
    console().print(f"\n{heading}\n", style="bold")
    console().print(bullets, "")


def _print_rows(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    if rows:
        print_table(header, rows)


def _print_page(page: Path | None) -> None:
    console().print(f"Page: {page}" if page else "--out DIR writes a page with all of it, and plots.", soft_wrap=True)
