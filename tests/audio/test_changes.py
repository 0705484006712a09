import numpy as np
import pytest
from scipy import signal

import parabench as pb
from parabench.audio.changes import Change
from parabench.audio.measures import MEASURES, measure_recording

RATE = pb.SAMPLE_RATE
ALL = ["noise:10", "gain:-6", "silence:0.5", "reverb", "phone", "mp3"]


def hiss(seconds=2.0, level=0.1):
    return np.random.default_rng(0).normal(0, level, round(seconds * RATE)).astype(np.float32)


def changed(text, waveform):
    return Change.parse(text).apply(waveform)


def decibels(waveform):
    return 10 * np.log10(np.mean(waveform.astype(float) ** 2))


def measured(waveform):
    return dict(zip(MEASURES, measure_recording(waveform), strict=True))


@pytest.mark.parametrize("text", ALL)
@pytest.mark.parametrize("waveform", [hiss(0.1001), np.zeros(1600, np.float32), hiss(0.3, level=3000)])
def test_a_change_is_repeatable_finite_and_leaves_its_input(text, waveform):
    before, change = waveform.copy(), Change.parse(text)
    after = change.apply(waveform)
    assert str(change) == text
    assert after.dtype == np.float32
    assert len(after) == len(waveform) + change.added_seconds * RATE
    assert np.isfinite(after).all()
    assert np.array_equal(after, change.apply(waveform))
    assert np.array_equal(before, waveform)


def test_noise_and_gain_have_the_decibels_asked_for():
    clean = hiss()
    assert decibels(clean) - decibels(changed("noise:10", clean) - clean) == pytest.approx(10, abs=0.1)
    assert decibels(changed("gain:-6", clean)) - decibels(clean) == pytest.approx(-6, abs=1e-4)


def test_the_phone_keeps_its_band_only():
    hertz, power = signal.welch(changed("phone", hiss()), RATE)
    within = power[(hertz > 500) & (hertz < 3000)].mean()
    assert within == pytest.approx(2 * 0.1**2 / RATE, rel=0.1)
    assert power[hertz > 4500].max() < within * 1e-4
    assert power[hertz < 100].max() < within * 0.02


def test_the_rooms_echo_falls_by_60_db_in_half_a_second():
    echo = changed("reverb", signal.unit_impulse(RATE))
    assert decibels(echo[100:1700]) - decibels(echo[4100:5700]) == pytest.approx(30, abs=1)


def test_mp3_is_lossy_but_stays_in_step():
    clean = signal.sosfilt(signal.butter(4, 2000, fs=RATE, output="sos"), hiss()).astype(np.float32)
    coded = changed("mp3", clean)
    assert signal.correlate(coded, clean).argmax() == len(clean) - 1
    assert 5 < decibels(clean) - decibels(coded - clean) < 30


@pytest.mark.parametrize(
    ("text", "message"),
    [("nosie:3", "Did you mean 'noise'"), ("noise", "noise:DB"), ("gain:nan", "gain:DB"), ("mp3:8", "no amount")],
)
def test_a_wrong_change_is_explained(text, message):
    with pytest.raises(pb.ParabenchError, match=message):
        Change.parse(text)


@pytest.mark.parametrize("floor", [1e-4, 1e-2])
def test_measures_find_what_was_put_in(floor):
    burst = np.pad(hiss(1.0), (RATE // 2, RATE // 5))
    found = measured(burst + np.random.default_rng(1).normal(0, floor, len(burst)).astype(np.float32))
    assert (found["duration"], found["lead"], found["tail"]) == pytest.approx((1.7, 0.5, 0.2))
    assert found["silent_share"] == pytest.approx(0.7 / 1.7)
    assert found["active_level"] == pytest.approx(-20, abs=0.2)
    assert found["rms"] == pytest.approx(decibels(burst), abs=0.2)
    assert found["noise_floor"] == pytest.approx(20 * np.log10(floor), abs=1)
    assert found["bandwidth"] == RATE / 2


def test_measures_see_a_narrow_band_and_survive_silence():
    assert 3400 < measured(changed("phone", hiss()))["bandwidth"] < 5000
    assert np.isfinite(measure_recording(np.zeros(1600, np.float32))).all()
