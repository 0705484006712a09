"""Extraction against the hardware's peak and against transformers. Weights are random, so nothing is downloaded."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import torch
import transformers
from measure import Bench, Comparison, timed
from torch.utils.flop_counter import FlopCounterMode

import parabench as pb
from parabench_methods.encoders import load_encoder
from parabench_methods.encoders.kernels import PackedLinear, can_pack, freeze
from parabench_methods.encoders.pooling import PoolingPass
from parabench_methods.features.transformer import Part

WHISPER_BASE = {"d_model": 512, "encoder_layers": 6, "encoder_attention_heads": 8, "encoder_ffn_dim": 2048}
_ROUNDS = 2
"""Each side's time is the shorter of two, taken in turns."""


def _seconds(*works: Callable[[], object]) -> list[float]:
    return np.min([[timed(work)[0] for work in works] for _ in range(_ROUNDS)], axis=0).tolist()


@torch.inference_mode()
def _peak_flops(device: str, dtype: torch.dtype) -> float:
    """The best rate of a large matrix product, by torch's own kernel or by oneDNN's."""
    side = 2048 if device == "cpu" else 8192
    layer = torch.nn.Linear(side, side, device=device, dtype=dtype)
    inputs = torch.randn_like(layer.weight)
    kernels = [layer, PackedLinear(layer, gelu=False)] if can_pack(layer.weight) else [layer]

    def multiply(kernel: torch.nn.Module) -> float:
        return [kernel(inputs) for _ in range(10)][-1][0, 0].item()

    return 10 * 2 * side**3 / min(_seconds(*(partial(multiply, kernel) for kernel in kernels)))


def _flops(config: transformers.PretrainedConfig, lengths: list[int]) -> float:
    """Of wav2vec 2.0's products and convolutions, as torch counts them. Attention makes them quadratic in time."""
    with torch.device("meta"), torch.no_grad():
        model, samples, counts = transformers.Wav2Vec2Model(config).eval(), [16_000, 64_000, 160_000], []
        for length in samples:
            with FlopCounterMode(display=False) as counter:
                model(torch.zeros(1, length))
            counts.append(counter.get_total_flops())
    return float(np.polyval(np.polyfit(samples, counts, 2), lengths).sum())


def compare(bench: Bench) -> Iterator[Comparison]:
    transformers.logging.disable_progress_bar()
    runtime = pb.Runtime.detect(bench.device)
    dtype = torch.bfloat16 if runtime.precision == "bf16" else torch.float32
    paths = sorted(bench.corpora.glob("emodb/wav/*.wav"))
    clips = sorted(map(pb.read_waveform, 4 * paths if runtime.on_gpu else paths[::6]), key=len, reverse=True)
    audio = sum(map(len, clips)) / pb.SAMPLE_RATE

    def ours(model: transformers.PreTrainedModel, *layer_sets: range) -> list[Callable[[], object]]:
        model.save_pretrained(folder := bench.folder())
        freeze(encoder := load_encoder(runtime.checkpoint(str(folder)), runtime.device, dtype))
        passes = [PoolingPass(encoder, [Part(layer, "mean") for layer in layers]) for layers in layer_sets]
        return [partial(lambda pool: list(pool(clips)), pool) for pool in passes]

    @torch.no_grad()
    def plain(model: torch.nn.Module, prepare: Callable, waveforms: list[np.ndarray]) -> None:
        for waveform in waveforms:
            inputs = prepare(waveform, sampling_rate=pb.SAMPLE_RATE, return_tensors="pt").to(runtime.device)
            model(**inputs).last_hidden_state[0].mean(0).cpu()

    model = transformers.Wav2Vec2Model(transformers.Wav2Vec2Config()).eval().to(runtime.device)
    loop = partial(plain, model, transformers.Wav2Vec2FeatureExtractor(), clips)
    last, sweep, looped = _seconds(*ours(model, range(12, 13), range(13)), loop)
    peak, flops = _peak_flops(runtime.device, dtype), _flops(model.config, [*map(len, clips)])
    work, rates = f"wav2vec2-base on {audio:.0f} s of speech", f"{flops / last / 1e9:,.0f} of {peak / 1e9:,.0f} GFLOP/s"
    target, speed = "5x" if runtime.on_gpu else "", f"{audio / last:,.0f} times real time"
    yield Comparison(work, last, looped, "transformers in fp32, clip by clip", target, remark=speed)
    yield Comparison(work, last, flops / peak, "its products at the GEMM peak", "0.8", remark=rates)
    yield Comparison("The same, all 13 layers", sweep, last, "the last layer alone", "0.77")

    config = transformers.WhisperConfig(**WHISPER_BASE, decoder_layers=0)
    whisper = transformers.WhisperModel(config).eval().to(runtime.device)
    # Every padded clip costs the same, so a few of them give the time of all.
    few = clips[:: len(clips) // 8]
    unpadded, padded = _seconds(
        *ours(whisper, range(6, 7)), partial(plain, whisper.encoder, transformers.WhisperFeatureExtractor(), few)
    )
    against = f"transformers' padded pass, from {len(few)} clips"
    yield Comparison("Whisper-base on the same speech", unpadded, padded * len(clips) / len(few), against, "8x")
