from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import parabench as pb

PROTOCOLS = [
    pb.SpeakerFolds(2, repeats=3),
    pb.SpeakerFolds(5, repeats=1, tuning_folds=3, tuning_repeats=2),
    pb.LeaveOneSpeakerOut(),
    pb.FixedFolds(),
    pb.TrainTest(),
]
LABELS = {
    "varying": lambda speaker, take: "ab"[take % 2],
    "per speaker": lambda speaker, take: "ab"[speaker % 4 == 0],
    "values": lambda speaker, take: float(speaker // 2),
}


def corpus(sizes, labels="varying"):
    return [
        pb.Clip(f"{s}_{take}", Path(), LABELS[labels](s, take), f"s{s}", ("train", "dev", "test")[s % 3])
        for s, size in enumerate(sizes)
        for take in range(size)
    ]


corpora = st.builds(corpus, st.lists(st.integers(1, 4), min_size=6, max_size=14), st.sampled_from(list(LABELS)))


@given(corpora, st.sampled_from(PROTOCOLS))
def test_no_two_sides_share_a_speaker_and_no_clip_is_lost(clips, protocol):
    speakers, folds = np.array([clip.speaker for clip in clips]), protocol.folds(clips)
    for fold in folds:
        assert sorted([*fold.train, *fold.test]) == list(range(len(clips)))
        assert not set(speakers[fold.train]) & set(speakers[fold.test])
        assert fold.tuning
        for split in fold.tuning:
            assert 0 < len(split.dev) < len(fold.train)
            assert sorted([*split.train, *split.dev]) == list(range(len(fold.train)))
            assert not set(speakers[fold.train[split.train]]) & set(speakers[fold.train[split.dev]])
    tested = [row for row, clip in enumerate(clips) if clip.split == "test" or protocol != pb.TrainTest()]
    for repeat in {fold.repeat for fold in folds}:
        assert sorted(row for fold in folds if fold.repeat == repeat for row in fold.test) == tested


@given(corpora, st.sampled_from(PROTOCOLS), st.randoms())
def test_folds_do_not_depend_on_row_order(clips, protocol, random):
    def sides(clips):
        names = np.array([clip.name for clip in clips])
        return [
            [fold.name, set(names[fold.test]), *(set(names[fold.train[split.dev]]) for split in fold.tuning)]
            for fold in protocol.folds(clips)
        ]

    assert sides(clips) == sides(random.sample(clips, len(clips)))


def test_a_rare_diagnosis_is_spread_over_the_folds():
    clips = corpus([2] * 20, "per speaker")
    for fold in pb.SpeakerFolds(5, repeats=3).folds(clips):
        assert Counter(clips[row].label for row in fold.test) == {"a": 6, "b": 2}


@pytest.mark.parametrize("labels", LABELS)
def test_repeats_deal_differently(labels):
    clips = corpus([2] * 20, labels)
    assert (pb.deal_speakers(clips, 4, 0) != pb.deal_speakers(clips, 4, 1)).any()


def lopsided_corpus(seed):
    """29 speakers with very unequal shares of about 400 clips, and mostly one of six emotions each."""
    random, clips = np.random.default_rng(seed), []
    for speaker, size in enumerate(1 + random.multinomial(371, random.dirichlet([0.7] * 29))):
        labels = np.where(random.random(size) < 0.97, speaker % 6, random.integers(6, size=size))
        clips += [pb.Clip(f"{speaker}_{n}", Path(), f"e{label}", f"s{speaker}") for n, label in enumerate(labels)]
    return clips


@pytest.mark.parametrize("seed", range(8))
def test_unequal_speakers_give_even_folds_and_every_training_side_has_every_class(seed):
    clips = lopsided_corpus(seed)
    labels, largest = np.array([clip.label for clip in clips]), Counter(c.speaker for c in clips).most_common(1)[0][1]
    for fold in pb.SpeakerFolds(5, repeats=5).folds(clips):
        assert len(clips) / 10 < len(fold.test) < max(len(clips) / 3, 1.3 * largest)
        for split in fold.tuning:
            assert len(set(labels[fold.train[split.train]])) == 6


@pytest.mark.parametrize(
    ("clips", "fewest", "most"),
    [
        (lopsided_corpus(0), 20, 20),
        (corpus([2] * 64, "per speaker"), 10, 20),
        (corpus([50] * 10), 2, 10),
        (corpus([200] * 50), 1, 1),
        (corpus([1] * 2000, "per speaker"), 1, 1),
        (corpus([2] * 5), 1, 1),
    ],
)
def test_a_small_corpus_is_dealt_many_times_and_a_large_one_once(clips, fewest, most):
    assert fewest <= len(pb.SpeakerFolds(5).folds(clips)) / 5 <= most


def test_a_protocol_with_sides_of_its_own_is_not_dealt_anew():
    class Halves(pb.SpeakerFolds):
        def test_sides(self, clips):
            return {half: np.array([clip.speaker[-1] in half for clip in clips]) for half in ("012", "345")}

    assert [fold.name for fold in Halves().folds(corpus([2] * 6))] == ["012", "345"]


def test_dev_tunes_and_then_joins_the_training_side():
    clips = corpus([1] * 6)
    [fold] = pb.TrainTest().folds(clips)
    [split] = fold.tuning
    assert (fold.train.tolist(), fold.train[split.dev].tolist(), fold.test.tolist()) == ([0, 1, 3, 4], [1, 4], [2, 5])


@pytest.mark.parametrize(
    ("protocol", "change", "message"),
    [
        (pb.SpeakerFolds(7), {}, "7 folds by speaker needs at least 7 speakers, and there are 6"),
        (pb.SpeakerFolds(1), {}, "at least 2 folds, not 1"),
        (pb.LeaveOneSpeakerOut(), {"speaker": None}, "needs the speaker of every clip. These have none:\n  0_0"),
        (pb.TrainTest(), {"split": "eval"}, "These are not:\n  0_0: eval"),
        (pb.TrainTest(), {"split": "test"}, "No clip is in the train split"),
        (pb.FixedFolds(), {"split": None}, "in no fold:\n  0_0"),
        (pb.FixedFolds(), {"split": "1"}, "All clips are in fold 1"),
    ],
)
def test_an_impossible_split_is_explained(protocol, change, message):
    with pytest.raises(pb.ParabenchError, match=message):
        protocol.folds([replace(clip, **change) for clip in corpus([1] * 6)])
