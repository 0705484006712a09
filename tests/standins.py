"""Stand-ins in the layouts of the official corpora. Their labels are invented, and their scores mean nothing.

A builder takes `sound`, which writes the audio of a clip given its class number. With `full` it has
the owners' counts.
"""

import itertools
import struct

import numpy as np
import soundfile

FOODS = ("No_Food", "Banana", "Crisp", "Nectarine", "Haribo", "Apple", "Biscuit")
LEVELS = ("soft", "normal", "loud", "veryloud")


def blips():
    """Four samples a clip, different in each."""
    numbers = itertools.count(1)

    def sound(path, kind, rate=16_000):
        header = struct.pack(
            "<4sI4s4sIHHIIHH4sI", b"RIFF", 44, b"WAVE", b"fmt ", 16, 1, 1, rate, 2 * rate, 2, 16, b"data", 8
        )
        path.write_bytes(header + struct.pack("<hhhh", 3000 << kind % 4, -3000, *divmod(next(numbers), 256)))

    return sound


def linked_blips():
    """Clips of a class whose names begin alike are one file, as some disks take minutes to delete 50,000."""
    blip, originals = blips(), {}

    def sound(path, kind, rate=16_000):
        original = originals.setdefault((path.parent, path.name[:6], kind, rate), path)
        if original == path:
            blip(path, kind, rate)
        else:
            path.hardlink_to(original)

    return sound


def speech(corpora):
    """Half a second from RAVDESS, of one emotion per class."""
    pools = [iter(sorted((corpora / "ravdess").rglob(f"03-01-0{emotion}-*"))) for emotion in (5, 2, 3, 4, 6, 7, 8)]

    def sound(path, kind, rate=16_000):
        soundfile.write(path, soundfile.read(next(pools[kind]), start=20_000, frames=8000)[0], rate)

    return sound


def _folder(path):
    path.mkdir(parents=True, exist_ok=True)
    return path


def _write(path, lines):
    _folder(path.parent)
    path.write_text("".join(f"{line}\n" for line in lines))


def _kinds(counts):
    """Class numbers with these counts, in a shuffled order."""
    return np.random.default_rng(0).permutation(np.repeat(np.arange(len(counts)), counts)).tolist()


def eat(root, sound, full=False, test_labels=True):
    wav, skipped = _folder(root / "wav"), {0: 3, 1: 4, 2: 4, 3: 4, 4: 6} if full else {}
    takes = itertools.product(range(20 if full else 6), range(7), range(7 if full else 1))
    # A speaker's files are not consecutive, and ids have gaps.
    takes = sorted((take, kind, speaker) for speaker, kind, take in takes if skipped.get(speaker) != kind)
    rows = []
    for number, (_, kind, speaker) in enumerate(takes, 1):
        sound(wav / f"train_{number:04}.wav", kind)
        rows.append(f"train_{number:04}.wav,{FOODS[kind]},Prob{51 + 2 * speaker}")
    for number in range(1, (469 if full else 14) + 1):
        sound(wav / f"test_{number:04}.wav", number % 7)
        rows.append(f"test_{number:04}.wav,{FOODS[number % 7] if test_labels else '?'},?")
    _write(root / "lab" / "eating.csv", rows)
    _write(root / "README.txt", ["The clips of Prob51 and others, such as train_0001.wav."])
    return root


def urtic(root, sound, full=False, test_labels=True):
    wav, rows = _folder(root / "Cold_dist" / "wav"), ["file_name\tCold (upper respiratory tract infection)"]
    counts = [(970, 8535), (1011, 8585), (895, 8656)] if full else [(4, 10)] * 3
    for split, classes in zip(("train", "devel", "test"), counts, strict=True):
        for number, kind in enumerate(_kinds(classes), 1):
            sound(wav / f"{split}_{number:04}.wav", kind)
            if test_labels or split != "test":
                rows.append(f"{split}_{number:04}.wav\t{('C', 'NC')[kind]}")
    _write(root / "Cold_dist" / "lab" / "ComParE2017_Cold.tsv", rows)
    return root


def aibo(root, sound, full=False, test_labels=True):
    wav, five, two = _folder(root / "wav"), [], []
    schools = {"Ohm": (26, (881, 2093, 5590, 674, 721), 3358), "Mont": (25, (611, 1508, 5377, 215, 546), 2465)}
    if not full:
        schools = {"Ohm": (6, (6, 6, 12, 6, 6), 13), "Mont": (3, (3,) * 5, 7)}
    for school, (children, counts, negatives) in schools.items():
        for number, kind in enumerate(sorted(_kinds(counts))):
            chunk = f"{school}_{51 + number % children}_{number // children:03}_00"
            sound(wav / f"{chunk}.wav", kind)
            if test_labels or school == "Ohm":
                five.append(f"{chunk} {'AENPR'[kind]} {('1', '0.6')[number % 2]}")
                two.append(f"{chunk} {'NEG' if number < negatives else 'IDL'} 1")
    _write(root / "labels" / "IS2009EmotionChallenge" / "chunk_labels_5cl_corpus.txt", five)
    _write(root / "labels" / "IS2009EmotionChallenge" / "chunk_labels_2cl_corpus.txt", two)
    _write(root / "labels" / "CEICES" / "chunk_labels_4cl_ceices.txt", ["Ohm_51_000_00 M 1"])
    return root


def taukadial(root, sound, full=False, test_labels=True):
    subjects, tables = itertools.count(701), {"train": ["tkdname,age,sex,mmse,dx"], "test": ["tkdname;dx;mmse"]}
    for split, counts in {"train": (55, 74) if full else (4, 4), "test": (19, 21) if full else (2, 3)}.items():
        folder = _folder(root / "TAUKADIAL-24" / split)
        for kind, subject in zip(_kinds(counts), subjects, strict=False):
            dx, mmse = ("NC", "MCI")[kind], 30 - 5 * kind - subject % 3
            for name in (f"taukdial-{subject}-{picture}.wav" for picture in (1, 2, 3)):
                sound(folder / name, kind)
                tables[split].append(f"{name},71,F,{mmse},{dx}" if split == "train" else f"{name};{dx};{mmse}")
    _write(root / "TAUKADIAL-24" / "train" / "groundtruth.csv", tables["train"])
    _write(root / "meta_test.csv", ["tkdname;age;sex", *(f"{row.split(';')[0]};68;M" for row in tables["test"][1:])])
    if test_labels:
        _write(root / "testgroundtruth.csv", tables["test"])
    return root


def avid(root, sound, full=False):
    top = root / "AVID" / "Repository 2"
    sentences, rows = _folder(top / "SENT"), ["Filename,Gender,SPL_mean_AF,SPL_mean_ZF,Intensity_category_label"]
    slow = ("sp4_s1_sen9_soft", "sp42_s1_sen4_veryloud", "sp44_s1_sen3_loud")
    speakers = range(1, 51 if full else 6)
    for speaker, session, sentence, kind in itertools.product(speakers, (1, 2), range(1, 26 if full else 2), range(4)):
        stem = f"sp{speaker}_s{session}_sen{sentence}_{LEVELS[kind]}"
        sound(sentences / f"{stem}.wav", kind, 44_100 if full and stem not in slow else 16_000)
        listed = "sp35_s2_sen4_loud" if stem == "sp35_s1_sen4_loud" else stem
        rows.append(f"{listed}.wav,F,60.5,{72 + 7 * kind + session - 1},{LEVELS[kind]}")
    _write(top / "Metadata_with_labels_SENT.csv", rows)
    (sentences / "sp2_s1_sen1_loud.wav").rename(sentences / "sp2_s1_sen1_loud 2.wav")
    sound(_folder(top / "PARA") / "sp1_s1_para1_soft.wav", 0)
    _write(root / "__MACOSX" / "AVID" / "Repository 2" / "SENT" / "._sp1_s1_sen1_soft.wav", ["litter"])
    # A tone as strong as its speaker's strongest clip spreads the clips over the cuts.
    tones = _folder(root / "AVID" / "Calibration_tones")
    for speaker in speakers:
        takes = [soundfile.read(path) for path in sentences.glob(f"sp{speaker}_s?_sen1_*")]
        soundfile.write(tones / f"sp{speaker}_gain{20 + speaker % 3}.wav", *max(takes, key=lambda take: take[0].std()))
    return root


BUILDERS = {"eat": eat, "urtic": urtic, "aibo": aibo, "taukadial": taukadial, "avid": avid}
