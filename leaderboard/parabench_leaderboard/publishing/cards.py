"""An installed task describes itself. A result's own copy of the card counts only where the task is unknown."""

import parabench as pb

_OF_THE_RUN = ("version", "metric", "classes", "unit", "normalise_amplitude")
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


def departures(result: pb.Result) -> tuple[str, ...]:
    """How a result's protocol differs from the installed task's."""
    installed, own = installed_cards().get(result.task), result.card
    if installed is None:
        return ()
    expected = installed.expected
    clips = expected.splits.get("test") or (expected.clips if len(result.folds) > 1 else None)
    same_classes = set(own.classes) == set(installed.classes)
    found = {
        f"version {own.version} of the task": own.version != installed.version,
        f"scored by {pb.METRICS[own.metric].label}": own.metric != installed.metric,
        f"scored per {own.unit}": own.unit != installed.unit,
        "other preprocessing": own.normalise_amplitude != installed.normalise_amplitude,
        "other classes": not same_classes and (result.complete or not set(own.classes) < set(installed.classes)),
        f"{result.n_clips} scored clips instead of {clips}": result.complete and clips not in (None, result.n_clips),
        "synthetic audio": own.synthetic and not installed.synthetic,
    }
    return tuple(text for text, differs in found.items() if differs)
