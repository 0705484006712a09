"""An installed task describes itself. A result's own copy of the card counts only where the task is unknown."""

import parabench as pb
from parabench_leaderboard.drawing.wording import counted, setting

_OF_THE_RUN = (
    *("version", "metric", "classes", "positive_class", "unit", "normalise_amplitude"),
    *("labels_vary_within_speaker", "protocol_notes", "expected"),
)
"""How the run was scored. Where this differs from the installed task, the result is listed apart."""


def installed_cards() -> dict[str, pb.TaskCard]:
    return {name: task.card for name, task in pb.registry().all("task").items()}


def with_installed_card(result: pb.Result) -> pb.Result:
    """The result as the installed task describes it. A result can add a restriction or a warning, never lift one."""
    installed, own = installed_cards().get(result.task), result.card
    if installed is None:
        return result
    card = installed.model_copy(
        update={
            **{name: getattr(own, name) for name in _OF_THE_RUN},
            "restricted": installed.restricted or own.restricted,
            "synthetic": installed.synthetic or own.synthetic,
            "protocol": installed.protocol if own.protocol == "official" else own.protocol,
        }
    )
    return result.model_copy(update={"card": card, "synthetic": card.synthetic, "protocol": card.protocol})


def departures(task: str, result: pb.Result) -> tuple[str, ...]:
    """How a result's protocol differs from that of the installed task."""
    installed, own, options = installed_cards().get(task), result.card, result.provenance.task_options
    if installed is None or result.trained_on:
        return ()
    # An incomplete copy may lack classes without anyone having chosen so.
    lacks_classes = not result.complete and set(own.classes) < set(installed.classes) and not options.get("labels")
    other_classes = set(own.classes) != set(installed.classes) and not lacks_classes
    differences = {
        f"version {own.version} of the task": own.version != installed.version,
        f"scored by {pb.metric_of(result).label}": own.metric != installed.metric,
        f"scored per {own.unit}": own.unit != installed.unit,
        "other preprocessing": own.normalise_amplitude != installed.normalise_amplitude,
        _classes_text(own): other_classes,
        f"only where {options.get('where')}": bool(options.get("where")),
        f"without clips that are {setting(options.get('drop'))}": bool(options.get("drop")),
        "read as an own corpus": "target" in options and "target" not in pb.registry().task(task).model_fields,
    }
    found = [text for text, differs in differences.items() if differs]
    expected = installed.expected.splits.get("test") or (installed.expected.clips if len(result.folds) > 1 else None)
    if result.complete and expected not in (None, result.n_clips):
        found.append(f"{result.n_clips:,} scored clips instead of {expected:,}")
    if not found and (installed.protocol, own.protocol) == ("official", "reconstructed") and result.complete:
        found.append("not the owners’ protocol")
    return tuple(found)


def _classes_text(card: pb.TaskCard) -> str:
    if 0 < len(card.classes) <= 5:
        return f"with the classes {', '.join(card.classes)}"
    return f"with {counted(len(card.classes), 'other class', 'other classes')}"
