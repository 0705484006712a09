"""A small corpus made by code, for the demo and for trying plugins. It is not speech."""

import itertools
from pathlib import Path

import parabench as pb
lazy from parabench_tasks.voices import write_utterance

LEVELS = ("soft", "normal", "loud", "veryloud")
SPEAKERS, TAKES = 12, 6
NAMES = {
    f"voice{speaker:02}_{LEVELS[level]}_{take}.wav": (speaker, level, take)
    for speaker, level, take in itertools.product(range(1, SPEAKERS + 1), range(len(LEVELS)), range(1, TAKES + 1))
}


class Synthetic(pb.Task):
    name = "synthetic"
    card = pb.TaskCard(
        title="Synthetic vocal effort",
        description="Synthetic voices at four levels of vocal effort; for trying things out, not for claims.",
        classes=LEVELS,
        normalise_amplitude=True,
        protocol_notes="Three folds by speaker, each tuned on four folds of its training speakers.",
        restricted=False,
        synthetic=True,
        licence="MIT",
        obtain="It is generated on first use.",
        expected=pb.Expected(clips=len(NAMES), speakers=SPEAKERS, sample_rates=(pb.SAMPLE_RATE,)),
    )

    def locate(self, data: Path | None) -> Path:
        if data:
            return super().locate(data)
        folder = pb.cache_root() / "generated" / f"{self.name}-{self.card.version}"
        if all((folder / name).exists() for name in NAMES):
            return folder
        folder = pb.writable(folder)
        for name, (speaker, level, take) in NAMES.items():
            if not (folder / name).exists():
                write_utterance(folder / name, speaker, level, take)
        return folder

    def read(self, root: Path) -> pb.Corpus:
        clips = [
            pb.Clip(name, root / name, LEVELS[level], speaker=f"voice{speaker:02}")
            for name, (speaker, level, _) in NAMES.items()
        ]
        return pb.Corpus(clips, pb.SpeakerFolds(3, repeats=1))
