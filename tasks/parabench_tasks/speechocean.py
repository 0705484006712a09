"""speechocean762: English read by Mandarin speakers, half of them children."""

from pathlib import Path

import parabench as pb
from parabench_tasks import metadata


class SpeechoceanAge(pb.Task):
    name = "speechocean-age"
    folder = "speechocean762"
    card = pb.TaskCard(
        title="speechocean762 age",
        description="The speaker's age in years (regression); the owners' train and test split.",
        metric="rmse",
        labels_vary_within_speaker=False,
        protocol_notes="The train and test split is the owners'. parabench chose age as the target, "
        "and the tuning splits: four folds of the training speakers.",
        owners_splits=True,
        restricted=False,
        licence="CC BY 4.0",
        citation="Zhang et al., speechocean762",
        obtain="It is open: run `parabench data fetch speechocean-age`.",
        url="https://www.openslr.org/101/",
        layout="{train,test}/{utt2spk,spk2age,spk2gender}\nWAVE/SPEAKERnnnn/nnnnnnnnn.WAV",
        expected=pb.Expected(clips=5000, speakers=250, splits={"train": 2500, "test": 2500}, sample_rates=(16_000,)),
    )
    downloads = (
        pb.Download(
            "https://www.openslr.org/resources/101/speechocean762.tar.gz",
            520_810_923,
            "sha256:876c34b828c2ebcc35ba2ff1ba5947d50e6b0162fc4a4af91db0942422b3bdd5",
        ),
    )

    def read(self, root: Path) -> pb.Corpus:
        files = pb.find_audio(root, r"\d{9}")
        top = root if (root / "train").is_dir() else root / self.folder
        clips = []
        for split in ("train", "test"):
            people, utterances = _kaldi_table(top / split / "spk2age"), _kaldi_table(top / split / "utt2spk")
            ages = dict(zip(people.texts("1"), people.numbers("2"), strict=True))
            genders = top / split / "spk2gender"
            sexes = {row[0]: row[1] for row in _kaldi_table(genders).rows} if genders.exists() else {}
            for utterance, speaker in utterances.rows:
                if speaker not in ages:
                    raise pb.ParabenchError(f"{people.path} gives no age for speaker {speaker}.")
                path = files.get(utterance, top / "WAVE" / f"SPEAKER{speaker}" / f"{utterance}.WAV")
                columns = {"language": "en"}
                if speaker in sexes:
                    columns["sex"] = metadata.sex(sexes[speaker])
                clips.append(pb.Clip(path.name, path, ages[speaker], speaker, split, columns=columns))
        return pb.Corpus(clips, pb.TrainTest())


def _kaldi_table(path: Path) -> pb.Table:
    table = pb.read_table(path, header=False)
    wrong = [row for row, cells in enumerate(table.rows) if len(cells) != 2]
    table.refuse(wrong, "each line must hold a key and one value.", [" ".join(cells) for cells in table.rows])
    return table
