"""Read speech with a silence and a sustained vowel spliced in, and how well `pause` finds them.

`python tests/spliced_speech.py CORPORA` prints the table in docs/extractors.md.
"""

import sys
from pathlib import Path

import numpy as np

import parabench as pb
from parabench_methods.features.pause import Pause
from parabench_methods.features.steady_voice import FRAME

SOFT, LOUD, SILENCE, VOWEL = range(4)
SPEAKER_OF = {
    "speechocean762": lambda path: path.parent.name,
    "emodb": lambda path: path.name[:2],
    "als": lambda path: path.name[:3],
}


def recordings(corpora, corpus, held_out):
    """Every other speaker is held out. The detector's constants were set on the rest."""
    paths = sorted(path for path in (corpora / corpus).rglob("*") if path.suffix.lower() in (".wav", ".flac"))
    speakers = sorted(set(map(SPEAKER_OF[corpus], paths)))[int(held_out) :: 2]
    return [path for path in paths if SPEAKER_OF[corpus](path) in speakers]


def splice(speech, vowel, random):
    """The waveform and each frame's kind. Inserts last 0.32 to 0.99 s and begin at any sample of loud speech."""
    power = speech[: len(speech) // FRAME * FRAME].reshape(-1, FRAME).var(axis=1)
    loud = power > power.max() / 100
    silence_length, vowel_length = random.integers(10 * FRAME, 31 * FRAME, 2)
    # The silence is noise with the spectrum and level of the recording's quietest frame.
    quietest = speech[power.argmin() * FRAME :][:FRAME]
    response = (quietest - quietest.mean()) * np.hanning(FRAME) / np.linalg.norm(np.hanning(FRAME))
    silence = np.convolve(random.normal(size=silence_length + FRAME - 1), response, "valid")
    vowel = vowel[max(0, len(vowel) - vowel_length) // 2 :][:vowel_length]
    vowel = vowel * np.sqrt(power[loud].mean()) / vowel.std() * 10 ** (-random.uniform(0, 10) / 20)

    kinds = np.where(loud, LOUD, SOFT).repeat(FRAME)
    speech = speech[: len(kinds)]
    for insert, kind in ((silence, SILENCE), (vowel, VOWEL)):
        place = random.choice(np.flatnonzero(kinds == LOUD))
        speech, kinds = np.insert(speech, place, insert), np.insert(kinds, place, np.full(len(insert), kind))
    return speech, kinds[FRAME // 2 :: FRAME]


def spliced(corpora, corpus, held_out=True, every=1):
    random, vowels = np.random.default_rng(0), recordings(corpora, "als", held_out)
    return [
        splice(pb.read_waveform(path), pb.read_waveform(vowels[number * every % len(vowels)]), random)
        for number, path in enumerate(recordings(corpora, corpus, held_out)[::every])
    ]


def rates(clips):
    """Percentages, at a threshold of 0.5. An insert is found if over half of its frames are."""
    found = Pause().probabilities([waveform for waveform, _ in clips], pb.Runtime())
    marked = [(rows[:, : len(kinds)] > 0.5, kinds) for rows, (_, kinds) in zip(found, clips, strict=True)]
    (silent, filled), kinds = (np.hstack(arrays) for arrays in zip(*marked, strict=True))
    shares = {
        "Silences found": [rows[0, kinds == SILENCE].mean() > 0.5 for rows, kinds in marked],
        "Frames of silence marked silent": silent[kinds == SILENCE],
        "Frames of loud speech marked silent": silent[kinds == LOUD],
        "Frames of vowel marked silent": silent[kinds == VOWEL],
        "Vowels found": [rows[1, kinds == VOWEL].mean() > 0.5 for rows, kinds in marked],
        "Frames of vowel marked filled": filled[kinds == VOWEL],
        "Frames of loud speech marked filled": filled[kinds == LOUD],
        "Frames of silence marked filled": filled[kinds == SILENCE],
    }
    return {name: 100 * np.mean(values) for name, values in shares.items()}


if __name__ == "__main__":
    sets = {corpus: spliced(Path(sys.argv[1]), corpus) for corpus in ("speechocean762", "emodb")}
    print("| % |", " | ".join(f"{corpus}, {len(clips)} clips" for corpus, clips in sets.items()), "|")
    columns = [*map(rates, sets.values())]
    for name in columns[0]:
        print(f"| {name} |", " | ".join(f"{column[name]:.1f}" for column in columns), "|")
