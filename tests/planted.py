"""Small corpora in which a test decides what tells the label."""

import csv

import numpy as np
import soundfile


def burst(random, seconds=0.4, level=0.1, lead=0.1, hertz=None, rate=16_000):
    """Noise, or a tone in noise, between two near-silences. Whatever is not fixed varies a little."""
    sound = random.normal(size=round(seconds * random.uniform(0.9, 1.1) * rate))
    if hertz:
        sound = 0.3 * sound + np.sin(2 * np.pi * hertz * random.uniform(0.97, 1.03) * np.arange(len(sound)) / rate)
    waveform = np.pad(sound * level * random.uniform(0.8, 1.25), (round(lead * rate), rate // 10))
    return waveform + random.normal(0, 1e-4, len(waveform)), rate


def write_corpus(folder, rows, sound=lambda row, random: {}, seed=0):
    """`rows` are the table's, less the file. `sound` gives a row's arguments to `burst`. Returns the table."""
    folder.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(seed)
    rows = [{"file": f"clip{number}.wav", **row} for number, row in enumerate(rows)]
    for row in rows:
        soundfile.write(folder / row["file"], *burst(random, **sound(row, random)))
    with (folder / "clips.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return folder / "clips.csv"


def acted(speakers=12, takes=2):
    """Everyone is calm, and angry."""
    return [
        {"speaker": f"s{number}", "label": label, "sex": "FM"[number % 2]}
        for number in range(speakers)
        for label in ("calm", "angry")
        for _ in range(takes)
    ]


def clinic(speakers=32):
    """Two clips each of patients and controls. One person alone was recorded at home."""
    return [
        {
            "speaker": f"p{number:02}",
            "label": ("control", "ill")[number % 2],
            "sex": "FM"[number // 2 % 2],
            "age": 30 + number * 7 % 41,
            "site": "home" if number == 0 else ("north", "south")[number // 4 % 2],
            "vowel": vowel,
        }
        for number in range(speakers)
        for vowel in "ai"
    ]
