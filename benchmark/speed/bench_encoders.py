"""Each form of an encoder against transformers' own forward pass, on the same speech, with loading timed apart."""

import sys
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import torch
import transformers
from measure import WAV2VEC2, Bench, Comparison, fetched, timed

import parabench as pb
from parabench.compute.hardware import cpu_has_int8
from parabench_methods.encoders import load_encoder
from parabench_methods.encoders.compiled import can_compile, compile_encoder
from parabench_methods.encoders.devices import dtype_of
from parabench_methods.encoders.kernels import freeze
from parabench_methods.encoders.layout import Part, depth_of
from parabench_methods.encoders.pooling import PoolingPass
from parabench_methods.encoders.pretrained import load_preprocessor, load_pretrained

WHISPER = "openai/whisper-small"
_ROUNDS = 2
"""Each side's time is the shorter of two, taken in turns."""
_OUR_START = """
import sys, numpy, parabench as pb
from parabench_methods.features.transformer import Transformer
extractor, runtime = Transformer(model=sys.argv[1]), pb.Runtime.detect(sys.argv[2])
next(extractor.extract_all([numpy.ones(16000, "f")], extractor.parts(runtime), runtime))
"""
_PLAIN_START = """
import sys, torch, transformers
transformers.AutoModel.from_pretrained(sys.argv[1]).to(sys.argv[2])(torch.ones(1, 16000, device=sys.argv[2]))
"""


def _forms(checkpoint: pb.Checkpoint, runtime: pb.Runtime) -> dict[str, PoolingPass]:
    """Each pools the mean of every layer."""
    depth = depth_of(checkpoint)
    parts = [Part(layer, "mean") for layer in range(depth + 1)]
    freeze(encoder := load_encoder(checkpoint, runtime.device, dtype_of(runtime)))
    forms = {f"torch, {runtime.precision}": PoolingPass(encoder, parts)}
    if can_compile(checkpoint, runtime):
        for precision in [runtime.precision, "int8"] if cpu_has_int8() else [runtime.precision]:
            compiled = compile_encoder(checkpoint, pb.Runtime("cpu", precision), depth, padded=False)
            forms[f"OpenVINO, {precision}"] = PoolingPass(compiled, parts)
    return forms


def _plain(checkpoint: pb.Checkpoint, device: str) -> Callable[[list[np.ndarray]], None]:
    model, prepare = load_pretrained(checkpoint).to(device), load_preprocessor(checkpoint)
    encoder = model.encoder if isinstance(model, transformers.WhisperModel) else model

    @torch.no_grad()
    def encode(waveforms: list[np.ndarray]) -> None:
        for waveform in waveforms:
            inputs = prepare(waveform, sampling_rate=pb.SAMPLE_RATE, return_tensors="pt").to(device)
            encoder(**inputs).last_hidden_state[0].mean(0).cpu()

    return encode


def _pool_all(form: PoolingPass, clips: list[np.ndarray]) -> None:
    list(form(clips))


def compare(bench: Bench) -> Iterator[Comparison]:
    runtime = pb.Runtime.detect(bench.device)
    paths = sorted(bench.corpora.glob("emodb/wav/*.wav"))
    clips = sorted(map(pb.read_waveform, 4 * paths if runtime.on_gpu else paths[::6]), key=len, reverse=True)
    audio = sum(map(len, clips)) / pb.SAMPLE_RATE
    # transformers pads every clip of Whisper's to 30 s, so a few of them give the time of all.
    for model, plain_clips in ((WAV2VEC2, clips), (WHISPER, clips[:: len(clips) // 3])):
        checkpoint = runtime.checkpoint(fetched(model))
        forms = _forms(checkpoint, runtime)
        works = [partial(_pool_all, form, clips) for form in forms.values()]
        works.append(partial(_plain(checkpoint, runtime.device), plain_clips))
        *ours, plain = np.min([[timed(work)[0] for work in works] for _ in range(_ROUNDS)], axis=0).tolist()
        for name, seconds in zip(forms, ours, strict=True):
            yield Comparison(
                f"{model} on {audio:.0f} s of speech: {name}",
                seconds,
                plain * len(clips) / len(plain_clips),
                f"transformers in fp32, from {len(plain_clips)} clips",
                "5x" if runtime.on_gpu else "",
                remark=f"{audio / seconds:,.0f} times real time",
            )
    ours_start = bench.process(sys.executable, "-c", _OUR_START, WAV2VEC2, runtime.device)
    plain_start = bench.process(sys.executable, "-c", _PLAIN_START, runtime.checkpoint(WAV2VEC2).folder, runtime.device)
    yield Comparison(
        "From a new process to the first clip", ours_start.seconds, plain_start.seconds, "transformers", ""
    )
