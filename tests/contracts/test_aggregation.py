import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import parabench as pb
from parabench.contracts import aggregation

REFERENCES = {
    "mean": np.mean,
    "median": np.median,
    "std": np.std,
    "skew": stats.skew,
    "kurtosis": stats.kurtosis,
    "min": np.min,
    "max": np.max,
    **{f"p{q}": lambda frames, axis, q=q: np.percentile(frames, q, axis) for q in (1, 25, 75, 99)},
}


@given(
    seed=st.integers(0, 999),
    windows=st.lists(st.integers(0, 90), max_size=4),
    names=st.lists(st.sampled_from(pb.AGGREGATIONS), min_size=1, unique=True),
    offset=st.sampled_from([0, -3, 1000]),
    cells=st.sampled_from([100, 1 << 20]),
)
def test_aggregations_equal_numpy_and_scipy_however_the_frames_are_cut(seed, windows, names, offset, cells):
    frames = (np.random.default_rng(seed).gamma(2, size=(sum(windows) + 3, 37)) + offset).astype(np.float32)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(aggregation, "_CELLS_AT_ONCE", cells)
        summaries = [pb.FrameSummary.of(window, names) for window in np.split(frames, np.cumsum(windows, dtype=int))]
        values = pb.FrameSummary.join(summaries).aggregate(names)
    assert list(values) == names
    for name in names:
        np.testing.assert_allclose(values[name], REFERENCES[name](frames.astype(float), axis=0), 1e-5, 1e-5)


@pytest.mark.parametrize("count", [1, 50])
@pytest.mark.parametrize("level", [0, 0.1, -18.42])
def test_constant_frames_have_no_spread_skew_or_kurtosis(count, level):
    frames = np.full((count, 2), level, np.float32)
    for name, values in pb.FrameSummary.of(frames, pb.AGGREGATIONS).aggregate(pb.AGGREGATIONS).items():
        np.testing.assert_allclose(values, 0 if name in ("std", "skew", "kurtosis") else level, 1e-6, 1e-12)


@pytest.mark.parametrize("bad", [np.nan, -np.inf])
def test_no_aggregation_hides_a_bad_frame(bad):
    frames = np.arange(18, dtype=np.float32).reshape(9, 2)
    frames[4, 0] = bad
    for values in pb.FrameSummary.of(frames, pb.AGGREGATIONS).aggregate(pb.AGGREGATIONS).values():
        assert np.isfinite(values).tolist() == [False, True]
