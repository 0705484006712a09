"""Report on a finished run."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from parabench.analysis.pages import write_page
from parabench.analysis.report import tables
from parabench.analysis.report.figures import estimates, metrics_for, positive_place
from parabench.analysis.report.groups import chosen_columns, hides_people, score_groups
from parabench.analysis.report.importances import LEADING
from parabench.analysis.report.record import Report
from parabench.analysis.report.refits import Refits
from parabench.analysis.report.sentences import sentences
from parabench.analysis.report.stored import Stored, read_stored
from parabench.plugins.registry import registry
from parabench.results.findings import Estimate, Findings
from parabench.results.result import Result, load_result, save_result
from parabench.results.scoring import result_folder
from parabench.util.terminal import say


def report(
    run: Result | str | Path,
    *,
    by: str | Sequence[str] = (),
    positive: str | None = None,
    permutations: int = 0,
    test_with: str | Sequence[str] = (),
    train_fraction: str | float | Sequence[float] = (),
    importances: bool = False,
    data: str | Path | None = None,
    device: str = "auto",
    out: str | Path | None = None,
) -> Report:
    """Do what `parabench report` does. What may be published is also stored in the run's `result.json`.

    `permutations`, `test_with`, `train_fraction` and `importances` fit the method again, and need the audio.
    """
    refits = Refits.parse(permutations, _items(test_with), _items(train_fraction), importances)
    registry()  # The metric may be a plugin's.
    result = run if isinstance(run, Result) else load_result(run)
    stored = read_stored(result)
    place, columns = positive_place(stored, positive), chosen_columns(stored, _items(by))
    groups, metrics = score_groups(stored, columns), metrics_for(stored, place)
    per_subject = stored.label_is_the_speakers and not stored.outputs.fused and not stored.clips["speaker"].is_unique
    findings = Findings(
        metrics=estimates(stored.outputs, metrics) | {result.metric: Estimate.of(result.scored)},
        subject_metrics=estimates(stored.per_subject(), metrics) if per_subject else {},
        positive="" if place is None else result.card.classes[place],
        groups=tuple(groups.scores),
        gaps=tuple(groups.gaps),
    )
    findings, shuffled_scores = refits.add_to(findings, stored, data, device)
    found = Report(
        result=_store(findings, result) if stored.complete else result,
        findings=findings,
        metric_by_name=metrics,
        sentences=tuple(sentences(result, findings, metrics)),
        notes=(*groups.notes, *_limits(stored)),
        clips=stored.clips.drop(columns=["repeat", "fold", "draw"]),
        participants=tables.participants(stored, [name for name in columns if name != "speaker"]),
        shuffled_scores=shuffled_scores,
        **_tables(stored, place),
    )
    if out is None:
        return found
    page = Path(out) / f"report_{result_folder(Path(), result.task, result.method, result.run_id)}.html"
    write_page("report", found, page)
    return replace(found, page=page)


def _items(given: str | float | Sequence[Any]) -> list[str]:
    """From a list, or from text with commas as on the command line."""
    values = [given] if isinstance(given, str | int | float) else given
    return [item.strip() for value in values for item in str(value).split(",") if item.strip()]


def _tables(stored: Stored, positive: int | None) -> dict[str, Any]:
    found = {}
    if stored.result.card.classes:
        found["confusion"] = tables.confusion(stored)
    else:
        found["errors"] = tables.errors_by_range(stored)
    if stored.has_scores and positive is not None:
        found["roc"] = tables.roc(stored, positive)
    if stored.has_probabilities:
        found["calibration"] = tables.calibration(stored, positive)
    if stored.has_speakers:
        found["subjects"] = tables.subjects(stored)
    if stored.has_scores or not stored.result.card.classes:
        found["mistakes"] = tables.mistakes(stored)
    return found


def _limits(stored: Stored) -> Iterator[str]:
    if not stored.complete:
        yield (
            "This result has no outputs.csv, so there are no groups and no clips to play, and the method cannot be "
            f"fitted again. A new run gives all of these: {stored.result.provenance.command}"
        )
    if stored.result.card.classes and not stored.has_scores:
        yield "Only the predicted classes are known, so there is no AUC, calibration or list of confident mistakes."
    elif stored.result.card.classes and not stored.has_probabilities:
        yield "The method's scores are not probabilities, so there is no calibration curve and no Brier score."


def _store(findings: Findings, result: Result) -> Result:
    """Add the findings to the run's file. What an earlier report found and this one did not look at stays."""
    assert result.path
    result = load_result(result.path)
    before, columns = result.findings or Findings(), {group.column for group in findings.groups}
    groups = [group for group in findings.groups if hides_people(group)]
    kept = {(group.column, group.value) for group in groups}
    gaps = [gap for gap in findings.gaps if {(gap.column, gap.best), (gap.column, gap.worst)} <= kept]
    changes = {change.change: change for change in (*before.robustness, *findings.robustness)}
    points = {point.fraction: point for point in (*before.learning_curve, *findings.learning_curve)}
    tests = [test for test in (findings.permutation, before.permutation) if test]
    merged = {
        "groups": (*(group for group in before.groups if group.column not in columns), *groups),
        "gaps": (*(gap for gap in before.gaps if gap.column not in columns), *gaps),
        "permutation": max(tests, key=lambda test: test.count, default=None),
        "robustness": tuple(changes.values()),
        "learning_curve": tuple(points[fraction] for fraction in sorted(points)),
        "importances": findings.importances[:LEADING] or before.importances,
        "audit": before.audit,
    }
    updated = result.model_copy(update={"findings": findings.model_copy(update=merged)})
    try:
        return save_result(updated, Path(str(result.path)))
    except OSError as error:
        say(f"The findings could not be stored in {result.path}: {error.strerror}", "yellow")
        return updated
