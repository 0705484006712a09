import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import StandardScaler

import parabench as pb
from made_up_features import training_set
from parabench_methods.learners.scaling import UNKNOWN_SPEAKER, fit_scaler, scale_per_speaker
from parabench_methods.speakers import glr, learned
from parabench_methods.speakers.one_sided import fit_label_spread, without_one_sided
from parabench_methods.speakers.voice import VARIANCE_FLOOR, Voice


def scatter(frames):
    extended = np.column_stack([np.ones(len(frames)), frames])
    return extended.T @ extended


def test_a_merge_adds_the_textbook_glr():
    random = np.random.default_rng(0)
    x, y = random.normal(0, 9, (80, 4)), random.normal(5, 14, (50, 4))

    def term(frames):
        return len(frames) * np.linalg.slogdet(np.cov(frames.T, bias=True) + VARIANCE_FLOOR * np.eye(4))[1] / 2

    found = glr.spread(scatter(x) + scatter(y)) - glr.spread(scatter(x)) - glr.spread(scatter(y))
    assert found == pytest.approx(term(np.vstack([x, y])) - term(x) - term(y))


@pytest.mark.parametrize("most", [1000, 20])
def test_glr_groups_clips_of_one_gaussian(most, monkeypatch):
    monkeypatch.setattr(glr, "_MOST_MERGED", most)
    random, speakers = np.random.default_rng(0), np.arange(45) % 3
    scatters = np.array([scatter(random.normal(4 * (who == 1), 5 + 5 * (who == 2), (200, 4))) for who in speakers])
    assert adjusted_rand_score(speakers, glr.cluster_by_glr(scatters, 3)) == 1


@pytest.mark.parametrize("most", [2000, 100])
def test_learned_clustering_ignores_what_varies_within_training_speakers(most, monkeypatch):
    monkeypatch.setattr(learned, "_SAMPLE", most)
    random, speakers = np.random.default_rng(0), np.arange(600) % 12
    voices, moods = random.normal(size=(12, 40)), random.normal(0, 3, (4, 40))
    features = voices[speakers] + moods[random.integers(4, size=600)] + random.normal(0, 0.5, (600, 40))
    test = speakers < 4
    space = learned.fit_voice_space(features[~test], speakers[~test])
    assert adjusted_rand_score(speakers[test], learned.cluster_in_spaces([space], [features[test]], 4)) > 0.95


def test_a_cluster_cut_by_label_is_standardised_with_all_clips():
    random, labels = np.random.default_rng(0), np.arange(720) // 12 % 2
    speakers = training_set(labels).speakers
    voices = 3 * random.normal(size=(12, 20))[speakers] + np.outer(labels, np.ones(20)) + random.normal(size=(720, 20))
    state = fit_label_spread(training_set(labels[:480]), voices[:480].astype(np.float32), speakers[:480])
    clusters = np.where((speakers == 3) & (labels == 1), 12, speakers)[480:]
    found = without_one_sided(state, voices[480:], clusters)
    np.testing.assert_array_equal(found, np.where(speakers[480:] == 3, UNKNOWN_SPEAKER, speakers[480:]))

    scaled = scale_per_speaker(fit_scaler(voices[:480]), voices[480:], found)
    as_a_whole = StandardScaler().fit_transform(voices[480:])
    np.testing.assert_allclose(scaled[found == UNKNOWN_SPEAKER], as_a_whole[found == UNKNOWN_SPEAKER], atol=0.01)


def test_silence_and_single_clip_speakers_give_clusters():
    parts = [Voice().extract_parts(np.zeros(1600, np.float32), ()) for _ in range(4)]
    scatters, profiles = (np.array([each[name] for each in parts]) for name in ("scatter", "profile"))
    space = learned.fit_voice_space(profiles, np.arange(4))
    for clusters in (glr.cluster_by_glr(scatters, 2), learned.cluster_in_spaces([space], [profiles], 2)):
        assert len(clusters) == 4
        assert set(clusters) <= {0, 1}


def test_learned_clustering_finds_acting_speakers_where_glr_does_not(corpora):
    paths = np.random.default_rng(0).permutation(sorted((corpora / "emodb" / "wav").iterdir()))
    speakers = np.array([int(path.name[:2]) for path in paths])
    parts = [Voice().extract_parts(pb.read_waveform(path), ()) for path in paths]
    scatters, profiles = (np.array([each[name] for each in parts]) for name in ("scatter", "profile"))
    test = speakers > 12
    space = learned.fit_voice_space(profiles[~test], speakers[~test])
    found = adjusted_rand_score(speakers[test], learned.cluster_in_spaces([space], [profiles[test]], 4))
    assert found > max(0.7, adjusted_rand_score(speakers[test], glr.cluster_by_glr(scatters[test], 4)))
