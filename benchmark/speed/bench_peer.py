"""One job on EmoDB in parabench and in nkululeko, whose own environment's Python is NKULULEKO_PYTHON."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from measure import WAV2VEC2, Bench, Comparison, Finished, fetched

from parabench.compute.hardware import cpu_has_int8

LAYERS = 13
_SETTINGS = """\
[EXP]
root = {folder}
name = run
[DATA]
databases = ['emodb']
emodb = {folder}/emodb.csv
emodb.type = csv
emodb.absolute_path = True
emodb.split_strategy = speaker_split
target = emotion
[FEATS]
type = ['wav2vec2']
wav2vec2.model = {model}
wav2vec2.layer = {layers_dropped}
scale = standard
[MODEL]
type = svm
kernel = linear
C_val = 0.001
logo = 10
class_weight = True
"""
# torchaudio does not import beside this torch, and nkululeko calls only its `load`.
_TORCHAUDIO = """\
import soundfile, torch
def load(file, frame_offset=0, num_frames=-1, normalize=True):
    samples, rate = soundfile.read(file, num_frames, frame_offset, dtype="float32", always_2d=True)
    return torch.from_numpy(samples.T.copy()), rate
"""


def _nkululeko(bench: Bench, folder: Path, layers_dropped: int = 0) -> Finished:
    rows = [f"{path},s{path.name[:2]},{path.name[5]}" for path in sorted(bench.corpora.glob("emodb/wav/*.wav"))]
    (folder / "emodb.csv").write_text("\n".join(["file,speaker,emotion", *rows, ""]))
    (folder / "torchaudio.py").write_text(_TORCHAUDIO)
    (folder / "run.ini").write_text(_SETTINGS.format(folder=folder, model=WAV2VEC2, layers_dropped=layers_dropped))
    command = (os.environ["NKULULEKO_PYTHON"], "-m", "nkululeko.nkululeko", "--config", folder / "run.ini")
    return bench.process(*command, env={"PYTHONPATH": str(folder)})


def _scores(ours: Finished, folder: Path) -> str:
    found = re.findall(r"mean (\S+),", (folder / "run/results/run_0/logo_results.txt").read_text())[0]
    return f"mean UAR of the folds {ours.json()['fold_mean']:.1f} against {100 * float(found):.1f}"


def compare(bench: Bench) -> Iterator[Comparison]:
    job = ["--data", bench.corpora / "emodb", "--set", f"model={fetched(WAV2VEC2)}", "--set", "kernel=linear"]
    job += ["--set", "C=0.001"]
    cache, folder = bench.folder(), bench.folder()
    peers = {}
    for state, target in (("cold", "6x"), ("warm", "12x")):
        ours, peers[state] = bench.run("emodb", "transformer-svm", *job, cache=cache), _nkululeko(bench, folder)
        work = f"emodb, wav2vec2-base's last layer, linear SVM, {state}"
        yield Comparison(work, ours.seconds, peers[state].seconds, "nkululeko", target, remark=_scores(ours, folder))
    if bench.device == "cpu" and cpu_has_int8():
        ours = bench.run("emodb", "transformer-svm", *job, "--precision", "int8")
        work = "The same in int8, cold"
        yield Comparison(work, ours.seconds, peers["cold"].seconds, "nkululeko", "6x", remark=_scores(ours, folder))
    ours = bench.run("emodb", "transformer-svm", *job, "--set", "layer=best")
    # nkululeko stops at the layer asked for, so its middle layer stands for the mean of all.
    middle = _nkululeko(bench, bench.folder(), LAYERS // 2)
    yield Comparison(
        f"The same, best of {LAYERS} layers, cold",
        ours.seconds,
        LAYERS * middle.seconds,
        f"{LAYERS} times nkululeko's run on layer {LAYERS // 2}",
        "8x",
        remark=f"UAR {ours.json()['score']:.1f}",
    )
