"""A made-up corpus of any size, and the forms in which owners ship one."""

from pathlib import Path

import av
import numpy as np
import pandas as pd
from scipy.io import wavfile

import parabench as pb

CLIPS_A_SPEAKER = 100
_SAMPLES = pb.SAMPLE_RATE // 2


def write_noise_corpus(folder: Path, clips: int) -> Path:
    """Half a second of noise for each clip, under an envelope of its own, so that no two are copies."""
    random, rows = np.random.default_rng(0), ["file,speaker,label,sex,age,text"]
    for number in range(clips):
        speaker, label = number // CLIPS_A_SPEAKER, "abcd"[number % 4]
        envelope = np.repeat(random.uniform(0.01, 0.2, 10), _SAMPLES // 10)
        samples = (2**15 * envelope * random.normal(size=_SAMPLES)).clip(-(2**15), 2**15 - 1).astype(np.int16)
        name = f"wav/s{speaker}/{label}_{number}.wav"
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        # soundfile waits for the disk after each file.
        wavfile.write(folder / name, pb.SAMPLE_RATE, samples)
        rows.append(f"{name},s{speaker},{label},{'FM'[speaker % 2]},40,sentence {number}")
    (folder / "table.csv").write_text("\n".join(rows) + "\n")
    return folder / "table.csv"


def write_other_forms(table: Path) -> dict[str, Path]:
    """The same clips as other kinds of `--task`, by their name."""
    folder, rows = table.parent, pd.read_csv(table)
    rows.to_json(folder / "table.jsonl", orient="records", lines=True)
    rows.to_parquet(folder / "table.parquet")
    (folder / "kaldi").mkdir()
    paths = [folder / name for name in rows["file"]]
    for name, values in {"wav.scp": paths, "utt2spk": [*rows["speaker"]], "utt2label": [*rows["label"]]}.items():
        (folder / "kaldi" / name).write_text("".join(f"u{number} {value}\n" for number, value in enumerate(values)))
    (folder / "chosen.toml").write_text(
        'source = "wav"\npattern = "{speaker}/{label}_{take}"\nwhere = "take != \'0\'"\ndrop = "duplicates"\n'
        'labels = { a = "first", b = "first", c = "second", d = "second" }\n'
    )
    names = {"JSON Lines": "table.jsonl", "Parquet": "table.parquet", "Kaldi": "kaldi", "a corpus file": "chosen.toml"}
    return {form: folder / name for form, name in names.items()}


def write_m4a_copy(table: Path, every: int) -> Path:
    """A table of one in `every` of the clips, as a phone would save them."""
    rows = pd.read_csv(table)[::every]
    for name in rows["file"]:
        frame = av.AudioFrame.from_ndarray(pb.read_waveform(table.parent / name)[None], format="flt", layout="mono")
        frame.sample_rate, frame.pts = pb.SAMPLE_RATE, 0
        with av.open((table.parent / name).with_suffix(".m4a"), "w") as file:
            sound = file.add_stream("aac", rate=pb.SAMPLE_RATE, layout="mono")
            file.mux([*sound.encode(frame), *sound.encode(None)])
    rows.assign(file=rows["file"].str.replace(".wav", ".m4a")).to_csv(table.with_name("m4a.csv"), index=False)
    return table.with_name("m4a.csv")
