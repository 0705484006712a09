"""A scikit-learn estimator on any extractor's features, as a method."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from pydantic import field_validator
from sklearn.base import clone, is_classifier
from sklearn.pipeline import Pipeline

from parabench.contracts.component import option
from parabench.contracts.extractor import Extractor
from parabench.contracts.method import Method, Model
from parabench.contracts.method_inputs import Clips, TrainingSet
from parabench.contracts.metrics import measure
from parabench.contracts.protocols import Split
from parabench.plugins.lookup import find_extractor
from parabench.util.errors import ParabenchError


class ScikitLearn(Method):
    """A scikit-learn estimator on one extractor's features.

    A step with a `cv` parameter gets the task's tuning splits and metric in place of its own, and
    each `random_state` left at None gets the run's seed.
    """

    name = "scikit-learn"

    estimator: Any = option(..., "A classifier or a regressor. It is cloned for each fold.")
    extractor: Any = option(..., "An extractor, or its name.")

    @field_validator("extractor")
    @classmethod
    def _find(cls, extractor: Any) -> Extractor:
        return find_extractor(extractor)

    @field_validator("estimator")
    @classmethod
    def _can_take_tuning_splits(cls, estimator: Any) -> Any:
        for step in _steps(estimator):
            # An inner search sees only some of the rows, to which the tuning splits do not apply.
            if inner := [key for key in step.get_params() if key.endswith("__cv")]:
                raise ParabenchError(
                    f"{inner[0]} of {type(step).__name__} would cross-validate on folds that share speakers. "
                    "Only the estimator itself, or a step of its Pipeline, can take the task's tuning splits."
                )
        return clone(estimator)

    def extractors(self) -> list[Extractor]:
        return [self.extractor]

    def fit(self, train: TrainingSet) -> Model:
        if is_classifier(self.estimator) != bool(train.task.classes):
            wanted = "classifier" if train.task.classes else "regressor"
            raise ParabenchError(f"{train.task.title} needs a {wanted}, and {self.estimator!r} is not one.")
        estimator = clone(self.estimator)
        for key, value in estimator.get_params().items():
            if key.endswith("random_state") and value is None:
                estimator.set_params(**{key: train.seed})
            elif key.endswith("decision_function_shape"):
                estimator.set_params(**{key: "ovr"})
        for step in _steps(estimator):
            _tune_as_the_task_does(step, train)
        # The labels' index tells the scorer which rows, and so which speakers, it is judging.
        estimator.fit(self._features(train), pd.Series(train.labels))

        *_, last = _steps(estimator)
        if not hasattr(last, "best_params_"):
            return Model(estimator)
        choices = {
            key: value if isinstance(value, int | float) else str(value) for key, value in last.best_params_.items()
        }
        return Model(estimator, choices, _sign(train) * float(last.best_score_))

    def predict(self, state: Any, clips: Clips) -> np.ndarray:
        return _outputs(state, self._features(clips), len(clips.task.classes))

    def _features(self, clips: Clips) -> np.ndarray:
        return clips.features(self.extractor).reshape(len(clips), -1)


def _steps(estimator: Any) -> Iterator[Any]:
    """The estimators that are fitted on all the training rows."""
    if isinstance(estimator, Pipeline):
        for _, step in estimator.steps:
            yield from _steps(step)
    elif hasattr(estimator, "get_params"):
        yield estimator


def _tune_as_the_task_does(step: Any, train: TrainingSet) -> None:
    parameters = step.get_params(deep=False)
    if "cv" not in parameters:
        return
    step.set_params(cv=[(split.train, split.dev) for split in train.tuning])
    if "scoring" in parameters:
        step.set_params(scoring=_scorer(train))
    if isinstance(parameters.get("refit"), str):
        step.set_params(refit=True)


def _scorer(train: TrainingSet) -> Callable[[Any, np.ndarray, Any], float]:
    def score(estimator: Any, features: np.ndarray, labels: Any) -> float:
        outputs = _outputs(estimator, features, len(train.task.classes))
        if isinstance(labels, pd.Series):
            return _sign(train) * train.tuning_score(outputs, [Split(np.zeros(0, int), labels.index.to_numpy())])
        return _sign(train) * measure(train.metric, labels, outputs)

    return score


def _sign(train: TrainingSet) -> int:
    return 1 if train.metric.higher_is_better else -1


def _outputs(estimator: Any, features: np.ndarray, classes: int) -> np.ndarray:
    """Values, or a score per class whose highest is the class that the estimator predicts."""
    predicted = np.ravel(estimator.predict(features))
    if not classes:
        return predicted
    scores, rows, predicted = np.zeros((len(features), classes)), np.arange(len(features)), predicted.astype(int)
    if hasattr(estimator, "predict_proba"):
        scores[:, estimator.classes_] = estimator.predict_proba(features)
    elif hasattr(estimator, "decision_function"):
        margins = estimator.decision_function(features)
        scores[:, estimator.classes_] = np.column_stack([-margins, margins]) if margins.ndim == 1 else margins
    else:
        scores[rows, predicted] = 1
    # Tied votes and moved thresholds make `predict` differ from the highest score.
    overruled = scores.argmax(1) != predicted
    scores[overruled, predicted[overruled]] = np.nextafter(scores[overruled].max(1), np.inf)
    return scores
