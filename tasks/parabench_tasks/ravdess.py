"""The speech part of the Ryerson Audio-Visual Database of Emotional Speech and Song."""

from pathlib import Path
from typing import ClassVar

import parabench as pb
from parabench_tasks.quoted import quoted

EMOTIONS = ("neutral", "calm", "happy", "sad", "angry", "fearful", "disgust", "surprised")
INTENSITIES = ("normal", "strong")
TEST_ACTORS = (
    (1, 11, 20, 21),
    (4, 10, 12, 14),
    (8, 9, 19, 23),
    (3, 5, 7, 24),
    (2, 15, 16, 18),
    (6, 13, 17, 22),
)
FOLD_OF_ACTOR = {actor: str(fold) for fold, actors in enumerate(TEST_ACTORS, 1) for actor in actors}
EMOBOX_SCORES = {
    "wav2vec2 base": 54.33,
    "HuBERT base": 65.43,
    "HuBERT large": 70.00,
    "WavLM base": 61.56,
    "WavLM large": 72.00,
    "Whisper large-v3": 75.32,
}


class Ravdess(pb.Task):
    name = "ravdess"
    folder = "ravdess"
    card = pb.TaskCard(
        title="RAVDESS",
        description="Eight acted emotions in English; six folds of four actors.",
        classes=EMOTIONS,
        protocol_notes="The owners publish no split. The six test folds are EmoBox's; parabench chose "
        "the tuning splits, four folds of the training actors.",
        restricted=False,
        licence="CC BY-NC-SA 4.0",
        citation="Livingstone & Russo, The Ryerson Audio-Visual Database of Emotional Speech and Song (RAVDESS)",
        obtain="It is open: run `parabench data fetch ravdess`.",
        url="https://zenodo.org/records/1188976",
        layout="Actor_01/03-01-05-02-01-01-01.wav ...",
        expected=pb.Expected(
            clips=1440,
            speakers=24,
            classes=dict.fromkeys(EMOTIONS, 192) | {"neutral": 96},
            hours=1.48,
            sample_rates=(48_000,),
        ),
        published=quoted(
            "Ma et al., EmoBox, Table 4", "The same test folds, with EmoBox's own classifier and tuning.", EMOBOX_SCORES
        ),
    )
    downloads = (
        pb.Download(
            "https://zenodo.org/records/1188976/files/Audio_Speech_Actors_01-24.zip",
            208_468_073,
            "md5:bc696df654c87fed845eb13823edef8a",
        ),
    )
    label_column: ClassVar[str] = "emotion"

    def read(self, root: Path) -> pb.Corpus:
        clips = []
        for stem, path in pb.find_audio(root, r"03-01-0[1-8](-0[12]){3}-(0[1-9]|1\d|2[0-4])").items():
            emotion, intensity, statement, repetition, actor = map(int, stem.split("-")[2:])
            columns = {
                "emotion": EMOTIONS[emotion - 1],
                "intensity": INTENSITIES[intensity - 1],
                "statement": str(statement),
                "repetition": str(repetition),
                "sex": "male" if actor % 2 else "female",
                "language": "en",
            }
            label = columns.pop(self.label_column)
            clips.append(pb.Clip(path.name, path, label, f"{actor:02}", FOLD_OF_ACTOR[actor], columns=columns))
        return pb.Corpus(clips, pb.FixedFolds())


class RavdessIntensity(Ravdess):
    name = "ravdess-intensity"
    card = Ravdess.card.model_copy(
        update={
            "title": "RAVDESS intensity",
            "description": "Normal against strong emotional intensity; six folds of four actors.",
            "classes": INTENSITIES,
            "expected": Ravdess.card.expected.model_copy(update={"classes": {"normal": 768, "strong": 672}}),
            "published": (),
        }
    )
    label_column = "intensity"
