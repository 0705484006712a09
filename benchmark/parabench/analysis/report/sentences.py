"""A report's findings in plain words."""

from collections.abc import Iterator, Mapping

from parabench.analysis.report.importances import importance_metric
from parabench.analysis.wording import counted, joined
from parabench.contracts.metric import Metric
from parabench.results.findings import Estimate, Findings, GroupGap, Permutation
from parabench.results.result import Result, metric_of
from parabench.results.wording import corpus_marks, drawn_text, entry_name, method_marks, with_marks

_CLEARLY_MISCALIBRATED = 0.1


def sentences(result: Result, findings: Findings, metrics: Mapping[str, Metric]) -> Iterator[str]:
    metric = metric_of(result)
    score = Estimate.of(result.scored).text(metric.format)
    text = with_marks(f"{entry_name(result)} on {result.task}", [*corpus_marks(result), *method_marks(result)])
    text += f" scores {metric.label} {score}."
    if result.interval:
        text += f" Brackets hold 95% intervals, over {drawn_text(result)}."
    yield text
    if result.shortcut:
        yield result.shortcut.sentence(metric.format)
    yield from _about_metrics(findings, metrics)
    yield from _about_groups(findings, metric)
    if findings.permutation:
        yield _about_permutation(findings.permutation, metric)
    yield from _about_changes(findings, metric)
    if findings.learning_curve:
        points = (f"{metric.format(point.score)} with {100 * point.fraction:g}%" for point in findings.learning_curve)
        yield f"By the share of the training side that it learns from, it scores {joined(points)}."
    if findings.importances:
        yield _about_importances(findings, importance_metric(result.card))


def _about_metrics(findings: Findings, metrics: Mapping[str, Metric]) -> Iterator[str]:
    def stated(found: Mapping[str, Estimate], *names: str) -> str:
        labels = {name: name if name != "auc" else "AUC" for name in names if name in found}
        return joined(f"{label} {found[name].text(metrics[name].format)}" for name, label in labels.items())

    found = findings.metrics
    if findings.positive:
        yield f"It detects `{findings.positive}` with {stated(found, 'sensitivity', 'specificity', 'auc')}."
    if findings.positive and findings.subject_metrics:
        figures = stated(findings.subject_metrics, "sensitivity", "specificity", "auc")
        yield f"With each subject's recordings averaged, it has {figures}."
    if recalls := {name.removeprefix("recall:"): found[name].score for name in found if name.startswith("recall:")}:
        best, worst = max(recalls, key=recalls.__getitem__), min(recalls, key=recalls.__getitem__)
        yield f"Recall runs from {recalls[worst]:.1f} for `{worst}` to {recalls[best]:.1f} for `{best}`."
    if (error := found.get("calibration_error")) and error.interval and error.interval[0] > _CLEARLY_MISCALIBRATED:
        yield f"Its probabilities are off by {error.score:.2f} on average, so do not read them as risks."
    if "bias" in found:
        show = metrics["bias"].format
        yield (
            f"Prediction minus truth is {found['bias'].text(show)} on average. The limits of agreement, which hold "
            f"about 95% of the errors, are {show(found['lower_limit'].score)} and {show(found['upper_limit'].score)}."
        )


def _about_groups(findings: Findings, metric: Metric) -> Iterator[str]:
    scores = {(group.column, group.value): metric.format(group.score) for group in findings.groups}
    for gap in findings.gaps:
        best, worst = (f"{scores[gap.column, value]} for `{value}`" for value in (gap.best, gap.worst))
        verdict = "is clear" if gap.excludes_zero else "could be chance"
        yield f"By `{gap.column}`, it scores {best} and {worst}. That gap, {gap.text(metric.format)}, {verdict}."
        if _below_the_whole(findings, gap, metric):
            yield (
                f"Even the best group of `{gap.column}` scores worse than all clips together. "
                "Part of the score may come from telling the groups apart."
            )
    for column in dict.fromkeys(group.column for group in findings.groups if not group.all_classes):
        values = [f"`{group.value}`" for group in findings.groups if group.column == column and not group.all_classes]
        named = joined(values) if len(values) <= 3 else counted(len(values), "group")
        yield f"By `{column}`, not every class occurs in {named}, where the score covers only those that do."


def _below_the_whole(findings: Findings, gap: GroupGap, metric: Metric) -> bool:
    whole = findings.metrics[metric.name].score
    best = next(group for group in findings.groups if (group.column, group.value) == (gap.column, gap.best))
    if best.interval is None:
        return False
    return best.interval[1] < whole if metric.higher_is_better else best.interval[0] > whole


def _about_permutation(test: Permutation, metric: Metric) -> str:
    reached = round(test.p * (test.count + 1)) - 1
    return (
        f"With the labels shuffled {test.shuffled}, it scores {metric.format(test.null_mean)} on average. "
        f"{reached:,} of {counted(test.count, 'shuffle')} did as well as the true labels (p = {test.p:.2g})."
    )


def _about_changes(findings: Findings, metric: Metric) -> Iterator[str]:
    harmed = [
        change
        for change in sorted(findings.robustness, key=lambda change: -abs(change.difference.score))
        if change.difference.excludes_zero and (change.difference.score < 0) == metric.higher_is_better
    ]
    if harmed:
        scores = (f"{metric.format(change.score)} with `{change.change}`" for change in harmed)
        yield f"On changed test audio it does clearly worse: {joined(scores)}."
    if others := [f"`{change.change}`" for change in findings.robustness if change not in harmed]:
        yield f"It shows no clear loss with {joined(others)}."


def _about_importances(findings: Findings, metric: Metric) -> str:
    leading = [each for each in findings.importances[:3] if each.score > 0]
    if not leading:
        return f"No single feature matters: shuffling any one of them leaves the {metric.label} as good."
    named = (f"`{each.feature}` (more means {each.direction or 'no change'})" for each in leading)
    text = f"The features that it relies on most are {joined(named)}."
    if not any(each.excludes_zero for each in leading):
        text += " The loss from shuffling any one of them could be chance."
    return text
