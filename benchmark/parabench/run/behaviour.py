"""What the harness finds out about a method by trying it, instead of taking its word."""

import math
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np

from parabench.contracts.method import Method
from parabench.contracts.protocols import Fold
from parabench.run.shared_state import Snapshot, changed_names, explain_carry_over, snapshot
from parabench.util.errors import ParabenchError

TOLERANCE = {"fp32": 1e-3, "bf16": 1e-1, "int8": 1e-1}
"""How far an output may move with its batch, as a share of the outputs' range. Rounding moves it a little."""
_CLIPS_ASKED_AGAIN = 8


def depends_on_company(
    predict: Callable[[np.ndarray], np.ndarray], fold: Fold, outputs: np.ndarray, precision: str
) -> bool:
    """Whether some of the fold's test clips get other `outputs` when they are predicted among other clips."""
    if len(fold.test) < 2:
        return False
    # Only torch rounds differently in another batch. A method without it is held to the finer tolerance.
    tolerance = TOLERANCE[precision if "torch" in sys.modules else "fp32"]
    allowed = tolerance * (np.ptp(outputs, axis=0).max() + 0.1 * np.abs(outputs).max())

    def shift(rows: np.ndarray, among: np.ndarray, places: np.ndarray) -> float:
        """How far the outputs of the test clips at `places` move, as the clips `among` of `rows`. NaN if it fails."""
        try:
            return float(np.abs(predict(rows)[among] - outputs[places]).max())
        except ValueError, IndexError, ParabenchError:
            return math.nan

    # Clips that were judged alike make the most lopsided company.
    likeness = outputs if outputs.ndim == 1 else outputs[:, outputs[0].argmax()]
    alike = np.argsort(-likeness, kind="stable")[: len(outputs) // 2]
    few = np.sort(alike[:_CLIPS_ASKED_AGAIN])
    if shift(fold.test[few], np.arange(len(few)), few) <= allowed:
        return False

    # That was the quick test, which an honest method can fail: it may need a clip of each prompt, or draw random
    # numbers by a clip's place. So now the clips keep their places, and only the others are exchanged.
    everyone = np.arange(len(outputs))
    allowed += 3 * shift(fold.test, everyone, everyone)
    for stand_ins in (fold.test[alike], fold.train):
        rows = np.resize(stand_ins, len(outputs))
        rows[alike] = fold.test[alike]
        if not math.isnan(moved := shift(rows, alike, alike)):
            return bool(moved > allowed)
    return True


@contextmanager
def seeded_generators(seed: int) -> Iterator[None]:
    """Seed the generators that the whole process shares, so that a fit repeats itself. They are put back afterwards."""
    with ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())
        random.seed(seed)
        np.random.seed(seed)
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_rng_state, torch.get_rng_state())
            torch.default_generator.manual_seed(seed)
        yield


@dataclass
class _EarlierFit:
    run: Path
    fold: int
    outputs: np.ndarray
    left_behind: Snapshot
    repeatable: bool
    cleared: bool = False


_earlier_fits: WeakKeyDictionary[type[Method], _EarlierFit] = WeakKeyDictionary()


def check_folds_are_apart(
    method: Method,
    run: Path,
    fold: int,
    outputs: np.ndarray,
    fit_again: Callable[[int], np.ndarray],
    *,
    repeatable: bool,
) -> None:
    """Refuse a method whose fits learn from each other. Call it after each fold, with that fold's outputs.

    Only if two fits in one process left different things behind is a fold fitted again, to see if that matters.
    A fit is not `repeatable` if it was the one to import torch, whose generator could then not be seeded.
    """
    earlier = _earlier_fits.get(type(method))
    same_run = earlier is not None and earlier.run == run
    if earlier and same_run and earlier.cleared:
        return
    latest = _EarlierFit(run, fold, outputs, snapshot(method), repeatable, cleared=same_run)
    if earlier and (names := changed_names(earlier.left_behind, latest.left_behind)):
        judged = earlier if same_run and earlier.repeatable else latest
        allowed = TOLERANCE["fp32"] * np.abs(judged.outputs).max()
        if not np.allclose(fit_again(judged.fold), judged.outputs, rtol=0, atol=allowed):
            raise ParabenchError(explain_carry_over(method, names))
        latest.left_behind = snapshot(method)
    _earlier_fits[type(method)] = latest
