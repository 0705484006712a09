"""What a method can and cannot learn from the harness, and what a score depends on."""

import shlex
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import balanced_accuracy_score
from sklearn.neighbors import KNeighborsClassifier

import parabench as pb
from parabench.corpus.loading import load_dataset
from toys import Bands, Centroid, held_out, outputs_of, run_toy, tone_clips, toy_task, write_tone


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    """One label in five is wrong, so that scores are not perfect."""
    clips = tone_clips(tmp_path_factory.mktemp("tones"), speakers=6, takes=3)
    other = {"low": "high", "high": "low"}
    return [replace(clip, label=other[clip.label]) if row % 5 == 0 else clip for row, clip in enumerate(clips)]


def test_labels_drawn_at_random_per_speaker_score_at_chance(tmp_path):
    """Each clip gives its speaker away, so the same learner is near perfect once speakers leak."""
    rows = [(speaker, take) for speaker in range(30) for take in range(4)]
    paths = [write_tone(tmp_path / f"{s}_{take}.wav", 250 * (s + 1), seed=4 * s + take) for s, take in rows]
    method = pb.ScikitLearn(estimator=KNeighborsClassifier(1), extractor=Bands(bands=32, aggregations="mean"))

    def result(seed, leak=False):
        labels = np.random.default_rng(seed).permutation(["low", "high"] * 15).tolist()
        speakers = [f"{s}_{take}" if leak else str(s) for s, take in rows]
        clips = [pb.Clip(p.name, p, labels[s], who) for p, (s, _), who in zip(paths, rows, speakers, strict=True)]
        return run_toy(clips, method, pb.SpeakerFolds(5, repeats=1, tuning_folds=2))

    honest = [result(seed) for seed in range(8)]
    assert np.mean([each.score for each in honest]) == pytest.approx(50, abs=8)
    assert sum(each.interval[0] <= 50 <= each.interval[1] for each in honest) >= 7
    assert result(0, leak=True).score > 95


@pytest.mark.parametrize("method", ["chance", "spectrogram-svm"])
def test_changing_or_withholding_the_test_labels_changes_no_prediction(clips, method):
    def run(relabel):
        split = held_out(clips, {"s4", "s5"})
        changed = [replace(clip, label=relabel(clip.label)) if clip.split == "test" else clip for clip in split]
        return run_toy(changed, method, pb.TrainTest())

    true, swapped, withheld = run(str), run({"low": "high", "high": "low"}.get), run(lambda label: None)
    assert outputs_of(true) == outputs_of(swapped) == outputs_of(withheld)
    assert true.folds[0].choices == swapped.folds[0].choices
    assert swapped.score == pytest.approx(100 - true.score)
    assert (withheld.score, withheld.interval) == (None, None)
    assert withheld.tuning_score is not None


def test_a_method_sees_no_test_label_name_speaker_or_private_column(clips):
    seen = []

    class Spy(Centroid):
        def predict(self, state, clips):
            seen.append(clips)
            return super().predict(state, clips)

    described = [replace(clip, columns={"picture": "1", "hint": clip.label}) for clip in clips]
    run_toy(described, Spy(), card={"public_columns": ("picture",)})
    assert len({clip for test in seen for clip in test.ids}) == len(clips)
    for test in seen:
        assert not {"labels", "speakers", "names", "paths"} & set(dir(test))
        assert list(test.columns) == ["picture"]
        assert test.ids == sorted(test.ids)
        assert all(set(each) <= set("0123456789abcdef") for each in test.ids)


@pytest.fixture(scope="module")
def undisturbed(clips, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PARABENCH_CACHE", str(tmp_path_factory.mktemp("cache")))
        return run_toy(clips, "spectrogram-svm", out=tmp_path_factory.mktemp("out"))


@settings(max_examples=8)
@given(random=st.randoms(use_true_random=True), rename=st.booleans(), cached=st.sampled_from([0, 24, 36]))
def test_results_do_not_depend_on_row_order_file_names_or_cache_state(clips, undisturbed, random, rename, cached):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PARABENCH_CACHE", tempfile.mkdtemp(dir="."))
        if cached:
            run_toy(clips[-cached:], "spectrogram-svm", pb.LeaveOneSpeakerOut())
        names = {clip.name: f"{random.random()}.wav" if rename else clip.name for clip in clips}
        shuffled = [replace(clip, name=names[clip.name]) for clip in random.sample(clips, len(clips))]
        result = run_toy(shuffled, "spectrogram-svm")
    assert outputs_of(result) == {names[name]: row for name, row in outputs_of(undisturbed).items()}
    assert result.metrics == undisturbed.metrics
    assert rename or (result.interval, result.run_id) == (undisturbed.interval, undisturbed.run_id)


def test_the_score_pools_the_folds_even_where_one_lacks_a_class(clips):
    kept = [clip for clip in clips if (clip.speaker, clip.label) != ("s1", "high")]
    result = run_toy(kept, protocol=pb.LeaveOneSpeakerOut())
    predicted = [outputs_of(result)[clip.name][0] for clip in kept]
    assert result.score == pytest.approx(100 * balanced_accuracy_score([clip.label for clip in kept], predicted))
    assert result.fold_mean == pytest.approx(np.mean([fold.score for fold in result.folds]))
    assert result.fold_mean != pytest.approx(result.score)
    assert result.interval[0] < result.score < result.interval[1]
    assert (result.n_clips, result.bootstrap.groups, result.speaker_check) == (len(kept), 6, "passed")


def test_a_speakers_recordings_are_fused_where_the_speaker_is_the_unit(clips):
    diagnosed = [replace(clip, label=("low", "high")[int(clip.speaker[1]) % 2]) for clip in clips]
    result = run_toy(diagnosed, card={"unit": "speaker"})
    scores = np.array([outputs_of(result)[clip.name][1:] for clip in diagnosed], float)
    fused = scores.reshape(6, -1, 2).mean(1).argmax(1)
    assert result.details.predicted == tuple(("low", "high")[best] for best in fused)
    assert result.score == pytest.approx(100 * balanced_accuracy_score([0, 1] * 3, fused))
    assert result.per_recording_score is not None
    assert result.bootstrap.sizes == (3, 3)


def test_a_perfect_score_over_speakers_still_has_an_interval(tmp_path):
    clips = [clip for clip in tone_clips(tmp_path, speakers=8) if (clip.label == "low") == (clip.speaker < "s4")]
    result = run_toy(clips, protocol=pb.SpeakerFolds(4), card={"unit": "speaker"})
    assert result.interval[0] < 80 < result.score == result.interval[1] == 100


def fingerprint(clips, protocol=None, **card):
    return load_dataset(toy_task(clips, protocol, **card), None).fingerprint


def test_the_fingerprint_covers_all_that_changes_a_scores_meaning(clips):
    prints = [
        fingerprint(clips),
        fingerprint(clips[1:]),
        *(
            fingerprint([replace(clips[0], **change), *clips[1:]])
            for change in ({"label": "low"}, {"name": "x.wav"}, {"speaker": "s1"}, {"end": 0.15})
        ),
        fingerprint(clips, pb.SpeakerFolds(2)),
        fingerprint(clips, pb.SpeakerFolds(3, tuning_folds=2)),
        fingerprint(clips, version=2),
        fingerprint(clips, metric="accuracy"),
        fingerprint(clips, normalise_amplitude=True),
    ]
    diagnosed = [replace(clip, label=("low", "high")[int(clip.speaker[1]) % 2]) for clip in clips]
    prints += [fingerprint(diagnosed), fingerprint(diagnosed, unit="speaker")]
    assert len(set(prints)) == len(prints)


def test_the_fingerprint_ignores_encoding_location_and_wording(clips, tmp_path):
    copies = []
    for clip in reversed(clips):
        path = tmp_path / Path(clip.name).with_suffix(".flac")
        soundfile.write(path, 0.9 * soundfile.read(clip.path)[0], 16_000)
        copies.append(replace(clip, name=path.name, path=path))
    assert fingerprint(copies, title="Another title") == fingerprint(clips)


def test_the_recorded_command_gives_the_same_predictions(clips, tmp_path, cli):
    table = tmp_path / "labels.csv"
    table.write_text("file,speaker,pitch\n" + "".join(f"{c.path},{c.speaker},{c.label}\n" for c in clips))
    options = {"balance": "downsample", "input": "mel"}
    first = pb.run(
        table, "spectrogram-svm", target="pitch", options=options, task_options={"repeats": 2}, seed=7, out="first"
    )
    assert cli(*shlex.split(first.provenance.command)[1:], "--out", "again").exit_code == 0
    assert outputs_of(pb.load_result(tmp_path / "again" / first.path.parent.name)) == outputs_of(first)
    other_seed = pb.run(
        table, "spectrogram-svm", target="pitch", options=options, task_options={"repeats": 2}, seed=8, out="first"
    )
    assert outputs_of(other_seed) != outputs_of(first)
    assert first.provenance.seconds.keys() == {"loading", "extraction", "learning", "scoring"}
    assert first.provenance.versions["numpy"] == np.__version__


def test_awkward_names_survive_into_the_predictions_and_litter_is_ignored(clips, tmp_path):
    names = ["语音 1.wav", "ä,b.wav", "=1+1.wav", 'say "a".WAV']
    for seed, name in enumerate([*names, "._litter.wav", "__MACOSX/litter.wav"], 100):
        write_tone(tmp_path / "odd" / name, 300, seed, format="WAV")
    found = [pb.Clip(path.name, path, "low", "s0") for path in pb.find_audio(tmp_path / "odd", ".*").values()]
    written = outputs_of(run_toy([*clips, *found])).keys() - {clip.name for clip in clips}
    assert written == {"语音 1.wav", "ä,b.wav", "./=1+1.wav", 'say "a".WAV'}


def test_two_long_clips_that_differ_only_after_30_seconds_get_different_features(clips, tmp_path):
    samples, more = np.random.default_rng(0).normal(0, 0.1, 45 * 16_000), []
    for name, gain in (("whole", 1), ("faded", 0.1)):
        samples[31 * 16_000 :] *= gain
        soundfile.write(tmp_path / f"{name}.wav", samples, 16_000)
        more.append(pb.Clip(name, tmp_path / f"{name}.wav", "low", "s0"))
    features = pb.extract(toy_task([*clips, *more]), "spectrogram", options={"aggregations": "mean"})
    np.testing.assert_allclose(features.loc["whole"] - features.loc["faded"], 20 * 14 / 45, atol=0.1)


def test_short_and_silent_clips_are_scored(clips, tmp_path):
    odd = {"10ms": np.sin(np.arange(160)) / 2, "one-sample": [0.5], "silent": np.zeros(8000), "also": np.zeros(8000)}
    more = []
    for speaker, (name, samples) in enumerate(odd.items()):
        soundfile.write(tmp_path / f"{name}.wav", samples, 16_000)
        more.append(pb.Clip(name, tmp_path / f"{name}.wav", "low", f"s{speaker}"))
    result = run_toy([*clips, *more], "spectrogram-svm", pb.LeaveOneSpeakerOut(), {"normalise_amplitude": True})
    assert result.n_clips == len(clips) + 4
    assert np.isfinite(np.array([outputs_of(result)[name][1:] for name in odd], float)).all()
