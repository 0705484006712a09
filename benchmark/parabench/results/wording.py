"""What must be said wherever a result's score is shown, in the same words everywhere."""

from parabench.contracts.metrics import Metric
from parabench.results.fields import ResultFields

SPEAKERS_NOT_CHECKED = "speakers not checked"
TRACK_NAMES = {
    "clip-by-clip": "",
    "whole-test-set": "uses the test audio as a whole",
    "undeclared": "track not declared",
}


def entry_name(result: ResultFields) -> str:
    return f"{result.method} {result.variant}".strip()


def corpus_marks(result: ResultFields) -> list[str]:
    """What holds for every result that is ranked with this one."""
    marks = {
        f"trained on {' + '.join(result.trained_on)}": bool(result.trained_on),
        "synthetic audio, not speech": result.synthetic,
        "incomplete copy": not result.complete,
        SPEAKERS_NOT_CHECKED: result.speakers_unchecked,
        TRACK_NAMES[result.track]: result.track != "clip-by-clip",
    }
    return [text for text, holds in marks.items() if holds]


def method_marks(result: ResultFields) -> list[str]:
    """What sets this result apart from those that it is ranked with."""
    marks = {"self-reported": result.self_reported, "its model has seen this corpus": result.seen_task}
    return [text for text, holds in marks.items() if holds]


def with_marks(text: str, marks: list[str]) -> str:
    return f"{text} ({'; '.join(marks)})" if marks else text


def seen_text(result: ResultFields) -> str:
    """The corpora that the method's pretrained model has seen."""
    if result.seen_corpora is None:
        return "not declared"
    text = ", ".join(result.seen_corpora) or "none"
    if result.seen_task:
        return f"{text}. That includes this task's corpus, so the score may be too high."
    return text


def drawn_text(result: ResultFields) -> str:
    """What the interval is over, as in `24 speakers`."""
    drawn = result.bootstrap
    if drawn is None:
        return ""
    if not result.speakers_unchecked:
        return f"{drawn.groups} {drawn.unit}s"
    return f"{drawn.groups} {'clips' if drawn.unit == 'clip' else 'recordings'}"


def span(interval: tuple[float, float] | None, metric: Metric, *, signs: bool = False) -> str:
    return " to ".join(map(metric.format_difference if signs else metric.format, interval or ()))


def p_text(p: float | None) -> str:
    if p is None:
        return ""
    if p < 0.001:
        return "< 0.001"
    # A p-value just below 0.05 must not round up to it.
    return "0.049" if 0.049 < p < 0.05 else f"{p:.3f}"
