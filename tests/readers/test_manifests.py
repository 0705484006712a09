"""Other tools' layouts of one corpus. Each must give just what the clean table gives."""

import gzip
import json
import shutil
from pathlib import Path

import audformat
import pandas as pd
import pyarrow
import pyarrow.parquet
import pytest

import parabench as pb
from own_corpora import column, divided, heard, load, refusal, renamed, without, write

SPLITS = "train train test test"


def write_lines(path, lines):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    content = "".join(f"{line if isinstance(line, str) else json.dumps(line)}\n" for line in lines).encode()
    Path(path).write_bytes(gzip.compress(content) if path.endswith(".gz") else content)
    return path


def of_split(rows, split):
    return without([row for row in divided(rows, SPLITS) if row["split"] == split], "split")


def write_kaldi(folder, segments, entry="{}"):
    speakers = {row["speaker"]: row["file"] for row in segments}
    utterances = {f"{row['speaker']}-{number}": row for number, row in enumerate(segments)}
    write_lines(f"{folder}/wav.scp", (f"{speaker}\t{entry.format(file)}" for speaker, file in speakers.items()))
    write_lines(
        f"{folder}/segments", (f"{key} {r['speaker']} {r['start']} {r['end']}" for key, r in utterances.items())
    )
    write_lines(f"{folder}/utt2spk", (f"{key} {row['speaker']}" for key, row in utterances.items()))
    write_lines(f"{folder}/utt2pitch", (f"{key} {row['pitch']}" for key, row in utterances.items()))
    write_lines(f"{folder}/text", (f'{key} "SO, IT GOES' for key in utterances))
    write_lines(f"{folder}/spk2gender", (f"{speaker} f" for speaker in speakers))


@pytest.mark.parametrize(
    "entry", ["{}", "flac -c -d -s {} |", "/opt/sph2pipe -f wav -p -c 1 {} |", "sox '{}' -r 16000 -t wav - |"]
)
def test_kaldi_folders(entry, rows, segments):
    for split in ("train", "test"):
        write_kaldi(f"corpus/data/{split}", of_split(segments, split), entry)
    assert heard("corpus/data") == heard(divided(rows, SPLITS))
    assert heard("corpus/data/train/wav.scp") == heard(of_split(rows, "train"))
    columns = load("corpus/data").clips[0].columns
    assert (columns["gender"], columns["text"]) == ("f", '"SO, IT GOES')


@pytest.mark.parametrize("entry", ["touch ran; cat {} |", "sox {} -t wav - speed 1.1 |", "all.ark:12"])
def test_a_command_in_wav_scp_is_refused_and_not_run(entry, segments):
    write_kaldi("corpus", segments, entry)
    assert "never runs a command" in str(refusal("corpus"))
    assert not list(Path().rglob("ran"))


def test_kaldi_folders_that_may_overlap_are_chosen_from(rows, segments):
    for name in ("train", "train_small", "test"):
        write_kaldi(f"corpus/{name}", of_split(segments, name.removesuffix("_small")))
    assert "tables=NAME,NAME" in str(refusal("corpus"))
    assert heard("corpus", tables="train,test") == heard(divided(rows, SPLITS))


def test_speechocean_as_kaldi_folders_is_the_built_in_task(corpora):
    own = load(corpora / "speechocean762", target="age")
    built_in = load("speechocean-age", corpora / "speechocean762", target=None)

    def essence(dataset):
        [fold] = dataset.folds
        sides = [rows.tolist() for rows in (fold.test, *(split.dev for split in fold.tuning))]
        return [source.key for source in dataset.sources], dataset.labels.tolist(), sides, dataset.card.metric

    assert essence(own) == essence(built_in)
    assert own.name == "speechocean762-age"


def recording(row):
    source = {"type": "file", "channels": [0], "source": row["file"]}
    return {"id": row["speaker"], "sources": [source], "sampling_rate": 16_000, "duration": 0.8}


def supervision(row, start):
    keys = {"id": f"{row['speaker']}-{row['start']}", "recording_id": row["speaker"], "speaker": row["speaker"]}
    return keys | {"start": start, "duration": 0.2, "channel": 0, "custom": {"pitch": row["pitch"]}}


def test_lhotse_cuts(rows, segments):
    def cut(first, second):
        supervisions = [supervision(first, 0), supervision(second, 0.2)]
        times = {"start": first["start"], "duration": 0.4, "channel": 0}
        return {"id": "cut", **times, "supervisions": supervisions, "recording": recording(first), "type": "MonoCut"}

    cuts = list(map(cut, segments[::2], segments[1::2], strict=True))
    assert heard(write_lines("corpus/manifests/cuts.jsonl.gz", cuts)) == heard(rows)
    assert "mixed, padded" in str(refusal(write_lines("corpus/cuts.jsonl", [{"id": "a", "type": "MixedCut"}])))
    cuts[0]["recording"]["transforms"] = [{"name": "Speed"}]
    assert "is augmented" in str(refusal(write_lines("corpus/cuts.jsonl", cuts)))


def test_lhotse_supervisions_with_their_recordings(rows, segments):
    for split in ("train", "test"):
        part = of_split(segments, split)
        write_lines(f"corpus/manifests/x_recordings_{split}.jsonl.gz", map(recording, part[::4]))
        write_lines(f"corpus/manifests/x_supervisions_{split}.jsonl.gz", (supervision(r, r["start"]) for r in part))
    assert heard("corpus/manifests") == heard(divided(rows, SPLITS))


def test_nemo_manifests(rows, segments):
    entries = column(
        renamed(without(segments, "end"), file="audio_filepath", start="offset"), "duration", lambda *_: 0.2
    )
    for split in ("train", "test"):
        write_lines(f"corpus/{split}_manifest.json", of_split(entries, split))
    assert heard("corpus") == heard(divided(rows, SPLITS))


def test_a_hugging_face_audio_folder(rows):
    for split in ("train", "test"):
        write(renamed(of_split(rows, split), file="file_name"), f"hub/{split}/metadata.csv")
        shutil.copytree("corpus/wav", f"hub/{split}/wav")
    assert heard("hub") == heard(divided(rows, SPLITS))
    assert {clip.name.split("/")[0] == clip.split for clip in load("hub").clips} == {True}


def test_hugging_face_parquet_holds_the_audio_and_numbers_the_classes(rows):
    classes = ["low", "high"]
    about = {"info": {"features": {"pitch": {"_type": "ClassLabel", "names": classes}}}}
    Path("hub/data").mkdir(parents=True)
    shards = {"train-00000-of-00002": rows[:8], "train-00001-of-00002": rows[8:16], "test-00000-of-00001": rows[16:]}
    for name, shard in shards.items():
        records = [
            {
                "audio": {"bytes": Path("corpus", row["file"]).read_bytes(), "path": "same.wav"},
                "speaker_id": row["speaker"],
                "pitch": classes.index(row["pitch"]),
            }
            for row in shard
        ]
        table = pyarrow.Table.from_pylist(records, metadata={"huggingface": json.dumps(about)})
        pyarrow.parquet.write_table(table, f"hub/data/{name}.parquet")
    assert heard("hub") == heard(divided(rows, SPLITS))


def test_a_parquet_table_from_pandas(rows, segments):
    frame = pd.DataFrame(segments).astype({"pitch": "category"})
    frame[["start", "end"]] = frame[["start", "end"]].apply(pd.to_timedelta, unit="s")
    frame.set_index("file").to_parquet("corpus/table.parquet")
    assert heard("corpus/table.parquet") == heard(rows)


@pytest.mark.parametrize("storage", ["csv", "parquet"])
def test_an_audformat_database(storage, rows, segments):
    db = audformat.Database("hums", license="CC0-1.0")
    speakers = [f"s{number}" for number in range(6)]
    db["people"] = audformat.MiscTable(pd.Index(speakers, name="speaker", dtype="string"))
    db["people"]["age"] = audformat.Column()
    db["people"]["age"].set([20.5 + number for number in range(6)])
    db.schemes["speaker"] = audformat.Scheme("str", labels="people")
    db["files"] = audformat.Table(audformat.filewise_index([f"long/{speaker}.wav" for speaker in speakers]))
    db["files"]["speaker"] = audformat.Column(scheme_id="speaker")
    db["files"]["speaker"].set(speakers)
    for split in ("train", "test"):
        part = pd.DataFrame(of_split(segments, split))
        index = audformat.segmented_index(part.file, *(pd.to_timedelta(part[key], "s") for key in ("start", "end")))
        db.splits[split] = audformat.Split(type=split)
        db[f"pitch.{split}"] = audformat.Table(index, split_id=split)
        db[f"pitch.{split}"]["pitch"] = audformat.Column()
        db[f"pitch.{split}"]["pitch"].set(part.pitch.tolist())
    db.save("corpus", storage_format=storage)
    assert heard("corpus") == heard(divided(rows, SPLITS))
    assert load("corpus").card.licence == "CC0-1.0"
    assert {(speaker, label) for _, label, speaker, _ in heard("corpus", "age")} > {("s0", 20.5), ("s5", 25.5)}


def test_a_folder_with_one_table_or_a_table_for_each_split(rows):
    clean = heard(rows)
    assert heard("corpus") == clean
    clean = heard(divided(rows, SPLITS))
    for split in ("train", "test"):
        write(of_split(rows, split), f"corpus/{split}.tsv", "\t")
    assert heard("corpus") == clean
    write(column(of_split(rows, "test"), "pitch", lambda *_: ""), "corpus/dev.tsv", "\t")
    with pytest.raises(pb.ParabenchError, match=r"dev\.tsv, line 2"):
        load("corpus")
