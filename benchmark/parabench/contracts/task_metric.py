"""The metric by which a task is scored."""

from parabench.contracts.metrics import METRICS, Metric
from parabench.contracts.task_card import TaskCard
from parabench.util.errors import ParabenchError, unknown_name


def metric_for(card: TaskCard, name: str | None = None) -> Metric:
    """The task's own metric, or the one called `name`, as it applies to the task's classes."""
    name = name or card.metric
    if name not in METRICS:
        raise unknown_name("metric", name, METRICS)
    fitting = [key for key, metric in METRICS.items() if metric.classification == bool(card.classes)]
    if name not in fitting:
        kind = "classification" if card.classes else "regression"
        raise ParabenchError(f"The metric of a {kind} task is one of {', '.join(fitting)}, not {name}.")
    return METRICS[name].for_classes(card.classes, card.positive_class)
