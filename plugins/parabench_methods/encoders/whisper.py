"""Whisper's encoder in torch."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import nn

import parabench as pb
from parabench_methods.encoders.base import Encoder, Layer, real_frames, stack
from parabench_methods.encoders.layout import WHISPER_FFT, WHISPER_HOP, whisper_frames
from parabench_methods.encoders.mel import slaney_filters
from parabench_methods.encoders.pretrained import load_pretrained
from parabench_methods.encoders.whisper_padding import Padding, pad_for_whisper


class WhisperEncoder(Encoder):
    def __init__(self, checkpoint: pb.Checkpoint, depth: int | None, padded: Padding) -> None:
        super().__init__(checkpoint, depth, padded)
        model = load_pretrained(
            checkpoint, needed="encoder.", attn_implementation="parabench", encoder_layers=self.depth, decoder_layers=0
        ).encoder
        self.convs = nn.ModuleList([model.conv1, model.conv2])
        self.config = model.config
        self.positions, self.blocks, self.norm = model.embed_positions, model.layers, model.layer_norm
        self.window = 2 * WHISPER_HOP * model.config.max_source_positions
        # Not a buffer, so that it stays in fp32 when the weights do not.
        self.filters = slaney_filters(WHISPER_FFT, model.config.num_mel_bins).T

    def front_end(self) -> list[nn.Module]:
        return [self.convs, self.positions]

    def layers_of(self, waveforms: Sequence[np.ndarray]) -> Iterator[Layer]:
        lengths = [whisper_frames(len(each)) for each in waveforms]
        heard = [pad_for_whisper(each, self.padded, len(self.positions.weight)) for each in waveforms]
        frames, real = self._log_mel([each.samples for each in heard])
        frames = frames.to(self.norm.weight.dtype)
        for conv in self.convs:
            frames = frames if real is None else frames * real[..., None]
            frames = nn.functional.gelu(conv(frames.mT)).mT
        frames = frames[:, : len(self.positions.weight)].contiguous()
        frames = frames + self.positions(_rows([each.places for each in heard], frames, fill=0))
        yield 0, frames, lengths

        if self.padded == "sparse":
            mask: torch.Tensor | None = _rows([each.bias for each in heard], frames, fill=-np.inf).to(frames.dtype)
        else:
            mask = real_frames([len(each.places) for each in heard], frames)
        for number, block in enumerate(self.blocks, 1):
            frames = block(frames, mask)
            yield number, self.norm(frames) if self.whole and number == self.depth else frames, lengths

    def _log_mel(self, waveforms: Sequence[np.ndarray]) -> tuple[torch.Tensor, torch.Tensor | None]:
        """WhisperFeatureExtractor's features, each clip mirrored at its own end and floored at its own peak."""
        device = self.norm.weight.device
        filters = torch.from_numpy(self.filters).to(device, non_blocking=True)
        mirrored = [np.pad(each, WHISPER_FFT // 2, "reflect") for each in waveforms]
        samples = stack(mirrored, device, exact=self.padded is True)
        with torch.autocast(device.type, enabled=False):
            spectrum = torch.fft.rfft(
                samples.unfold(1, WHISPER_FFT, WHISPER_HOP)[:, :-1] * torch.hann_window(WHISPER_FFT, device=device)
            )
            mel = ((spectrum.real**2 + spectrum.imag**2) @ filters).clamp(min=1e-10).log10()
        real = real_frames([len(each) // WHISPER_HOP for each in waveforms], mel)
        peak = (mel if real is None else mel.masked_fill(~real[..., None], -10)).amax((1, 2), keepdim=True)
        return (torch.maximum(mel, peak - 8) + 4) / 4, real


def _rows(clips: Sequence[np.ndarray], frames: torch.Tensor, fill: float) -> torch.Tensor:
    """(batch, time) from a value for each of each clip's frames."""
    rows = [np.pad(each, (0, frames.shape[1] - len(each)), constant_values=fill) for each in clips]
    return torch.from_numpy(np.stack(rows)).to(frames.device, non_blocking=True)
