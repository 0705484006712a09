"""Ten times the clips, and ten times the clip length: is extraction linear, and is memory bounded?

The encoder is a random wav2vec 2.0 with the base model's 768 dimensions but two convolutions and one block.
Its features are as large as real ones, and it is quick enough for the harness's own growth to show.
"""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import soundfile
from measure import Bench, Comparison

import parabench as pb

SPEAKERS = 10
SPLITS = ("train",) * 6 + ("dev",) * 2 + ("test",) * 2
SHORT = pb.SAMPLE_RATE // 10
FEW = 4 * SPEAKERS


def _save_encoder(folder: Path) -> Path:
    import torch
    import transformers

    torch.manual_seed(0)
    transformers.logging.disable_progress_bar()
    narrow = {"intermediate_size": 64, "num_conv_pos_embeddings": 4, "num_hidden_layers": 1}
    config = transformers.Wav2Vec2Config(conv_dim=(4, 768), conv_kernel=(20, 20), conv_stride=(20, 16), **narrow)
    transformers.Wav2Vec2Model(config).save_pretrained(folder)
    return folder


def _write_corpus(bench: Bench, lengths: Iterable[int]) -> Path:
    """Excerpts of real speech, looped to these lengths. Their classes are made up: every other one is brightened."""
    sources = sorted((bench.corpora / "speechocean762" / "WAVE").iterdir())[:SPEAKERS]
    voices = [np.concatenate([*map(pb.read_waveform, sorted(source.iterdir()))]) for source in sources]
    folder, rows = bench.folder(), ["file,speaker,split,tone"]
    for number, length in enumerate(lengths):
        take, speaker = divmod(number, SPEAKERS)
        # A prime step, so that no two excerpts are equal and share their features.
        start = 7919 * take % (len(voices[speaker]) - SHORT)
        excerpt = np.resize(voices[speaker][start : start + length], length)
        waveform = np.diff(excerpt, prepend=excerpt[0]) if take % 2 else excerpt
        soundfile.write(folder / f"{number}.wav", waveform / 2, pb.SAMPLE_RATE)
        rows.append(f"{number}.wav,s{speaker},{SPLITS[speaker]},{'bright' if take % 2 else 'plain'}")
    (folder / "table.csv").write_text("\n".join(rows) + "\n")
    return folder / "table.csv"


def compare(bench: Bench, clips: int = 100_000, minutes: int = 60) -> Iterator[Comparison]:
    model, warm_up = _save_encoder(bench.folder()), _write_corpus(bench, [2 * SHORT] * FEW)

    def tenfold(work: str, layer: str, tenth: list[int], whole: list[int]) -> Comparison:
        runs = []
        for lengths in (tenth, whole):
            words = (__file__, model, layer, bench.device, warm_up, _write_corpus(bench, lengths))
            runs.append(bench.process(sys.executable, *words, env={"PARABENCH_CACHE": str(bench.folder())}))
        small, large = runs
        return Comparison(
            f"Extraction of {work}, narrow encoder",
            large.json(),
            10 * small.json(),
            "ten times a tenth of it",
            "about 1, under 4 GB",
            remark=f"whole run with a linear SVM: {large.seconds:.0f} s and {large.peak_gb:.2f} GB, "
            f"against {small.seconds:.0f} s and {small.peak_gb:.2f} GB",
        )

    yield tenfold(f"{clips:,} clips of 0.1 s", "conv", [SHORT] * (clips // 10), [SHORT] * clips)
    samples = 60 * minutes * pb.SAMPLE_RATE
    yield tenfold(f"a clip of {minutes} minutes", "last", [samples // 10, *[SHORT] * FEW], [samples, *[SHORT] * FEW])


def _run(model: str, layer: str, device: str, *tables: str) -> None:
    """Run on each table, and print the last one's seconds of extraction. The first pays for the imports."""
    options = {"model": model, "layer": layer, "kernel": "linear", "C": 0.001}
    for table in tables:
        out = pb.cache_root() / "results"
        result = pb.run(table, "transformer-svm", target="tone", options=options, device=device, out=out)
    print(result.provenance.seconds["extraction"])


if __name__ == "__main__":
    _run(*sys.argv[1:])
