"""What the harness finds out about a method by trying it, instead of taking its word."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np

from parabench.contracts.method import Method
from parabench.contracts.protocols import Fold
from parabench.run.shared_state import Snapshot, changed_names, explain_carry_over, snapshot
from parabench.util.errors import ParabenchError

TOLERANCE = {"fp32": 1e-3, "bf16": 1e-1, "int8": 1e-1}
"""How far an output may move with its batch, as a share of the largest value. Rounding moves it a little."""
_CLIPS_ASKED_AGAIN = 8


def depends_on_company(
    predict: Callable[[np.ndarray], np.ndarray], fold: Fold, outputs: np.ndarray, precision: str
) -> bool:
    """Whether some of the fold's test clips get other `outputs` when they are predicted among other clips."""
    if len(fold.test) < 2:
        return False
    # Clips that were judged alike make the most lopsided company.
    likeness = outputs if outputs.ndim == 1 else outputs[:, outputs[0].argmax()]
    places = np.sort(np.argsort(-likeness, kind="stable")[: min(_CLIPS_ASKED_AGAIN, len(fold.test) // 2)])
    # Code that is right for many clips often trips over a batch of one.
    rows = np.union1d(fold.test[places], fold.train[: 1 if len(places) == 1 else 0])

    def again() -> np.ndarray:
        return predict(rows)[np.searchsorted(rows, fold.test[places])]

    try:
        first = again()
    except ValueError, ParabenchError:
        # It needs the others: it clusters them, say, or divides by their spread.
        return True
    shift = np.abs(first - outputs[places]).max()
    # Only torch rounds differently in another batch. A method without it is held to the finer tolerance on any machine.
    allowed = TOLERANCE[precision if "torch" in sys.modules else "fp32"] * np.abs(outputs).max()
    # A prediction that is random differs from itself too.
    return bool(shift > allowed and shift > allowed + 3 * np.abs(again() - first).max())


@dataclass
class _EarlierFit:
    run: Path
    fold: int
    outputs: np.ndarray
    left_behind: Snapshot
    cleared: bool = False


_earlier_fits: WeakKeyDictionary[type[Method], _EarlierFit] = WeakKeyDictionary()


def check_folds_are_apart(
    method: Method, run: Path, fold: int, outputs: np.ndarray, fit_again: Callable[[int], np.ndarray]
) -> None:
    """Refuse a method whose fits learn from each other. Call it after each fold, with that fold's outputs.

    Only if two fits in one process left different things behind is a fold fitted again, to see if that matters.
    """
    earlier = _earlier_fits.get(type(method))
    same_run = earlier is not None and earlier.run == run
    if earlier and same_run and earlier.cleared:
        return
    latest = _EarlierFit(run, fold, outputs, snapshot(method), cleared=same_run)
    if earlier and (names := changed_names(earlier.left_behind, latest.left_behind)):
        judged = earlier if same_run else latest
        allowed = TOLERANCE["fp32"] * np.abs(judged.outputs).max()
        if not np.allclose(fit_again(judged.fold), judged.outputs, rtol=0, atol=allowed):
            raise ParabenchError(explain_carry_over(method, names))
        latest.left_behind = snapshot(method)
    _earlier_fits[type(method)] = latest
