import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import parabench as pb
from parabench_methods.features.waveforms import AUGMENTATIONS, augment, peak_normalise, remove_silence


def tone(hertz=200, samples=16_000):
    return (0.3 * np.sin(2 * np.pi * hertz * np.arange(samples) / 16_000)).astype(np.float32)


def test_peak_normalise():
    np.testing.assert_array_equal(peak_normalise(np.float32([0.125, -0.25])), [0.5, -1])
    np.testing.assert_array_equal(peak_normalise(np.zeros(3, np.float32)), 0)


def test_silence_goes_wherever_it_lies_and_soft_speech_stays():
    loud, soft, hush = tone(), tone() / 30, tone(samples=3200) / 300
    kept = remove_silence(np.concatenate([hush, loud, hush, soft, hush, hush[:7]]))
    np.testing.assert_array_equal(kept, np.concatenate([loud, soft]))


@given(st.integers(1600, 5000), st.integers(0, 4999))
def test_a_tenth_of_a_second_always_remains(samples, click):
    waveform = tone(samples=samples) / 1e4
    waveform[click % samples] = 1
    assert len(remove_silence(waveform)) >= 1600


@pytest.mark.parametrize("kind", AUGMENTATIONS)
@given(samples=st.integers(1600, 9000))
def test_augmentation_is_repeatable_and_keeps_length_and_original(kind, samples):
    waveform = tone(samples=samples)
    changed = augment(waveform, kind)
    assert (changed.shape, changed.dtype) == (waveform.shape, np.float32)
    assert not np.allclose(changed, waveform, atol=1e-3)
    np.testing.assert_array_equal(waveform, tone(samples=samples))
    np.testing.assert_array_equal(changed, augment(waveform.copy(), kind))
    np.testing.assert_array_equal(augment(np.zeros(samples, np.float32), kind), 0)


def test_noise_and_masks_have_the_stated_sizes():
    for waveform in map(tone, range(101, 300, 20)):
        assert 14.8 < 20 * np.log10(waveform.std() / (augment(waveform, "noise") - waveform).std()) < 30.2
        assert 0.049 < np.mean(augment(waveform, "mask") != waveform) < 0.151


def test_pitch_moves_either_way_while_timing_and_level_stay():
    shifts = []
    for hertz in range(100, 300, 20):
        changed = augment(np.pad(tone(hertz), 8000), "pitch")
        shifts.append(12 * np.log2(np.abs(np.fft.rfft(changed, 160_000)).argmax() / 10 / hertz))
        np.testing.assert_allclose(np.flatnonzero(np.abs(changed) > 0.1)[[0, -1]], [8000, 24_000], atol=400)
        assert changed[9000:23_000].std() == pytest.approx(tone().std(), rel=0.03)
    assert all(0.45 < abs(shift) < 2.05 for shift in shifts)
    assert min(shifts) < 0 < max(shifts)


def test_an_unknown_augmentation_is_named():
    with pytest.raises(pb.ParabenchError, match="echo"):
        augment(tone(), "echo")
