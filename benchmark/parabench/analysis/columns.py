"""A corpus's metadata columns, as groups that can be counted and compared."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from parabench.run.shortcut_model import number_in

EMPTY = "(empty)"
SEX_COLUMNS = ("sex", "gender")
_MOST_SINGLE_NUMBERS = 8


def groups_of(cells: Sequence[str] | pd.Series) -> pd.Categorical:
    """Each cell's group, in an order for reading. A column of many different numbers is cut into three bands."""
    texts = np.array(cells, str)
    numbers = np.array([number_in(text) for text in texts.tolist()])
    filled = texts != ""
    if not np.isfinite(numbers[filled]).all():
        groups = pd.Categorical(texts).set_categories(np.unique(texts[filled]))
    elif len(np.unique(numbers[filled])) > _MOST_SINGLE_NUMBERS:
        groups = bands(numbers, 3)
    else:
        groups = pd.Categorical(texts).set_categories(sorted(set(texts[filled].tolist()), key=float))
    if filled.all():
        return groups
    return groups.set_categories(list(dict.fromkeys([*groups.categories, EMPTY]))).fillna(EMPTY)


def bands(numbers: np.ndarray, count: int) -> pd.Categorical:
    """At most `count` bands with about as many of the numbers in each, cut at round numbers."""
    known = numbers[np.isfinite(numbers)]
    whole = (known % 1 == 0).all()
    decimals = 1 - math.floor(math.log10(np.ptp(known) or 1))
    cuts = np.unique(np.quantile(known, np.arange(1, count) / count).round(decimals))
    if whole:
        cuts = np.unique(np.ceil(cuts))
    cuts = cuts[cuts > known.min()]
    if not len(cuts):
        cuts = np.unique(known)[-1:] if np.ptp(known) == 0 else np.unique(known)[1:2]
    written = [f"{cut:.12g}" for cut in cuts]
    if whole:
        between = [f"{low:.12g} to {high - 1:.12g}" for low, high in pairwise(cuts)]
    else:
        between = [f"{low} to under {high}" for low, high in pairwise(written)]
    names = [f"under {written[0]}", *between, f"{written[-1]} and over"]
    return pd.cut(numbers, [-np.inf, *cuts, np.inf], right=False, labels=names).remove_unused_categories()
