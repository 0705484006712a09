"""Feed spectrogram images to an image network."""

import math
from collections.abc import Sequence

import numpy as np
import torch

import parabench as pb
from parabench_methods.networks.backbones import load_backbone
from parabench_methods.networks.learner import Learner, Network
from parabench_methods.networks.recipe import Design
from parabench_methods.networks.resnet import ResNet

_BATCH = 32
_LEAST_DEVIATION = 0.1
_WIDEST_MASK = 0.15
_GPU_SHARE = 0.3
"""Images stay on the GPU if they take no more than this share of its free memory."""
_CPU_ACTIVATION_BYTES = 1.2e9
"""A batch that would keep more for its backward pass goes through in parts."""
_TINY = 512
"""A network is tiny if its width times the image's size is no more than this."""

type Images = tuple[np.ndarray, np.ndarray]
"""The `pixels` and `scales` of `SpectrogramImage`, as (versions, clips, ...). Version 0 is the plain one."""


def read_images(clips: pb.Clips, extractors: Sequence[pb.Extractor]) -> Images:
    stacks: dict[str, np.ndarray] = {}
    for version, extractor in enumerate(extractors):
        for name, values in clips.parts(extractor):
            if name not in stacks:
                stacks[name] = np.empty((len(extractors), *values.shape), values.dtype)
            stacks[name][version] = values
    return stacks["pixels"], stacks["scales"]


def row_statistics(images: Images, rows: np.ndarray) -> np.ndarray:
    """(2, size, 1): the mean and deviation of each row of pixels, over these clips' plain images."""
    pixels, scales = (part[0] for part in images)
    sums = np.zeros((2, pixels.shape[1]))
    for some in np.array_split(rows, -(-len(rows) // _BATCH)):
        levels = pixels[some].astype(np.float32)
        low, step = np.moveaxis(scales[some].astype(float), 2, 0)
        means = low + step * levels.mean(2)
        sums += [means.sum(0), (means**2 + step**2 * levels.var(2)).sum(0)]
    mean, square = sums / len(rows)
    return np.stack([mean, np.sqrt(np.maximum(square - mean**2, _LEAST_DEVIATION**2))]).astype(np.float32)[..., None]


class ImageLearner(Learner):
    """A draw is a clip's row and its version; with masks, also the ends of a band and of a stretch."""

    def __init__(self, design: Design, clips: pb.Clips, images: Images, statistics: np.ndarray) -> None:
        super().__init__(clips)
        self.design = design
        pixels, scales = images
        mean, deviation = statistics
        self.one_thread = design.width * design.size <= _TINY
        resident = self.device.type == "cuda" and pixels.nbytes < _GPU_SHARE * torch.cuda.mem_get_info(self.device)[0]
        self.home = self.device if resident else torch.device("cpu")
        self.pixels = torch.from_numpy(pixels).to(self.home)
        self.lows = torch.from_numpy((scales[..., :1] - mean) / deviation).to(self.home)
        self.steps = torch.from_numpy(scales[..., 1:] / deviation).to(self.home)

    def build(self) -> Network:
        design = self.design
        if design.model:
            body = load_backbone(self.clips.runtime.checkpoint(design.model), design.size, design.pretrained)
        else:
            body = ResNet(design.architecture, design.width)
        self.capturable = self.home.type == "cuda" and isinstance(body, ResNet)
        network = Network(body, body.dimensions, self.clips.task).to(self.device)
        return network.to(memory_format=torch.channels_last)

    def pieces(self, network: Network, batch: int) -> int:
        if self.clips.runtime.on_gpu:
            return 1
        per_image = self._kept_bytes(network, 2) - self._kept_bytes(network, 1)
        return min(math.ceil(batch * per_image / _CPU_ACTIVATION_BYTES), batch // self.fewest_clips)

    def _kept_bytes(self, network: Network, images: int) -> int:
        kept: dict[int, torch.UntypedStorage] = {}

        def note(tensor: torch.Tensor) -> None:
            kept[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage()

        with torch.autograd.graph.saved_tensors_hooks(note, lambda nothing: nothing), self.autocast():
            network.eval()(self.inputs(torch.zeros(images, 2, dtype=torch.long)))
        return sum(storage.nbytes() for storage in kept.values())

    def draw(self, rows: np.ndarray, random: np.random.Generator) -> torch.Tensor:
        columns = [rows, random.integers(len(self.pixels), size=rows.shape)]
        for _ in range(2 if self.design.masks else 0):
            width = random.integers(int(_WIDEST_MASK * self.design.size) + 1, size=rows.shape)
            start = random.integers(self.design.size - width + 1)
            columns += [start, start + width]
        return torch.from_numpy(np.stack(columns, axis=-1)).to(self.home)

    def inputs(self, draws: torch.Tensor) -> torch.Tensor:
        where = (draws[:, 1], draws[:, 0])
        images = self.pixels[where] * self.steps[where] + self.lows[where]
        if draws.shape[1] > 2:
            places = torch.arange(self.design.size, device=self.home)
            hidden = (draws[:, 2::2, None] <= places) & (places < draws[:, 3::2, None])
            images.masked_fill_(hidden[:, 0, :, None] | hidden[:, 1, None, :], 0)
        # With one channel, only the strides can say that the layout is channels-last.
        return images.to(self.device)[..., None].permute(0, 3, 1, 2)

    def infer(self, network: Network, rows: np.ndarray) -> torch.Tensor:
        # Kernels round differently at each batch size, so the last batch is filled up too.
        full = np.resize(rows, (-(-len(rows) // _BATCH), _BATCH))
        draws = torch.from_numpy(np.stack([full, np.zeros_like(full)], axis=-1)).to(self.home)
        return torch.cat([network(self.inputs(batch)) for batch in draws])[: len(rows)]
