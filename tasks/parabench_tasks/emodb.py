"""The Berlin Database of Emotional Speech."""

from pathlib import Path

import parabench as pb

# The letters are German initials: A is Angst, not anger.
EMOTIONS = {
    "W": "anger",
    "L": "boredom",
    "E": "disgust",
    "A": "fear",
    "F": "happiness",
    "N": "neutral",
    "T": "sadness",
}
SPEAKERS = {
    "03": ("male", "31"),
    "08": ("female", "34"),
    "09": ("female", "21"),
    "10": ("male", "32"),
    "11": ("male", "26"),
    "12": ("male", "30"),
    "13": ("female", "32"),
    "14": ("female", "35"),
    "15": ("male", "25"),
    "16": ("female", "31"),
}
"""Sex and age, from the owners' description."""


class Emodb(pb.Task):
    name = "emodb"
    card = pb.TaskCard(
        title="EmoDB",
        description="Seven acted emotions in German; leave one speaker out.",
        classes=tuple(EMOTIONS.values()),
        protocol_notes="Leave one speaker out, tuned on four folds of the other nine. parabench chose both.",
        restricted=False,
        licence="CC BY 4.0",
        citation="Burkhardt, Paeschke, Rolfes, Sendlmeier & Weiss, Berlin Database of Emotional Speech",
        obtain="It is open: run `parabench data fetch emodb`.",
        url="https://zenodo.org/records/7447302",
        layout="wav/03a01Wa.wav ...    speaker, sentence, emotion, take",
        expected=pb.Expected(
            clips=535,
            speakers=10,
            classes=dict(zip(EMOTIONS.values(), (127, 81, 46, 69, 71, 79, 62), strict=True)),
            sample_rates=(16_000,),
        ),
    )
    downloads = (
        pb.Download(
            "https://zenodo.org/records/7447302/files/emodb.zip",
            39_981_818,
            "md5:9d21362dbc5676ef3ab4745d83ced0db",
        ),
    )

    def read(self, root: Path) -> pb.Corpus:
        files = pb.find_audio(root, rf"\d\d[ab]\d\d[{''.join(EMOTIONS)}][a-z]")
        clips = []
        for stem, path in files.items():
            speaker, columns = stem[:2], {"language": "de", "sentence": stem[2:5]}
            if speaker in SPEAKERS:
                columns["sex"], columns["age"] = SPEAKERS[speaker]
            clips.append(pb.Clip(path.name, path, EMOTIONS[stem[5]], speaker, columns=columns))
        return pb.Corpus(clips, pb.LeaveOneSpeakerOut())
