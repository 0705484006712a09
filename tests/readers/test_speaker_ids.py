from dataclasses import replace

import pytest

import parabench as pb
from own_corpora import column, heard, load, mended, refusal, remarks
from parabench.corpus.loading import load_dataset
from toys import tone_clips, toy_task


def speakers(dataset):
    return {clip.speaker for clip in dataset.clips}


@pytest.mark.parametrize(("usual", "other"), [("0008", "8"), ("8.0", "8"), ("P_08", "p8")])
def test_ids_that_look_alike_are_refused_until_the_user_says(usual, other, rows):
    clean = column(rows, "speaker", lambda _, row: usual if row["speaker"] == "s0" else row["speaker"])
    mixed = [clean[0] | {"speaker": other}, *clean[1:]]
    assert heard(mixed, **mended(refusal(mixed))) == heard(clean)
    assert len(speakers(load(mixed, similar_ids="different"))) == 7


def test_ids_that_only_share_their_digits_are_different(rows):
    names = {"s0": "1_12", "s1": "11_2", "s2": "10", "s3": "100", "s4": "1"}
    assert len(speakers(load(column(rows, "speaker", lambda _, row: names.get(row["speaker"], "Nana"))))) == 6


@pytest.mark.parametrize("mark", ["Unknown", "n/a", "NaN", "?", "speaker_unknown", ""])
def test_stand_ins_for_an_id_are_refused_until_the_user_says(mark, rows):
    table = column(rows, "speaker", lambda number, row: mark if number % 4 == 0 else row["speaker"])
    assert heard(table, **mended(refusal(table))) == heard([row for number, row in enumerate(rows) if number % 4])
    assert len(speakers(load(table, unknown_ids="one-speaker"))) == 7


def test_a_task_plugin_gets_the_same_guards(tmp_path):
    first, *others = tone_clips(tmp_path)
    task = toy_task([replace(first, speaker="S00"), *others])
    with pytest.raises(pb.ParabenchError, match="S00 and s0"):
        load_dataset(task, None)
    assert len(speakers(load_dataset(task.with_options({"similar_ids": "same"}), None))) == 6


def groups(rows, names, ids):
    """Two clips for each id of each group."""
    people = [(name, number) for name, numbers in zip(names, ids, strict=True) for number in numbers for _ in "ab"]
    return [row | {"pitch": name, "speaker": number} for row, (name, number) in zip(rows, people, strict=False)]


@pytest.mark.parametrize(
    ("names", "ids"),
    [(("patient", "control"), (range(1, 7), range(1, 7))), (("PD", "other"), (range(1, 9), range(1, 5)))],
)
def test_groups_that_are_each_numbered_from_one_are_caught(names, ids, rows):
    table = groups(rows, names, ids)
    error = refusal(table)
    assert "numbered from 1" in str(error)
    dataset = load(table, **mended(error))
    assert (len(speakers(dataset)), dataset.card.labels_vary_within_speaker) == (12, False)
    assert dataset.fingerprint == load(table, speaker_column="pitch,speaker").fingerprint
    assert len(speakers(load(table, shared_ids="same"))) == len(ids[0])


def test_an_id_with_two_sexes_is_caught(rows):
    table = column(rows, "sex", lambda _, row: "M" if row["pitch"] == "low" else "F")
    assert "sex or age differs" in str(refusal(table))


def test_splitting_ids_is_not_advised_without_evidence(rows):
    recovered = groups(rows, ("ill", "healthy"), (range(1, 7), range(6, 12)))
    assert "Only 1 of 11 speakers have several labels" in remarks(load(recovered))
    for text in (remarks(load(recovered)), str(refusal(recovered, unit="speaker"))):
        assert "GROUP,ID" not in text
    assert load(rows).card.labels_vary_within_speaker
    assert not load(rows).notes
