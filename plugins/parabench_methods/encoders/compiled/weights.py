"""A checkpoint's tensors as numpy arrays, read one at a time."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from pickle import UnpicklingError

import numpy as np
from safetensors import SafetensorError, safe_open
lazy import safetensors.torch as torch_safetensors
lazy import torch

import parabench as pb

type Readers = dict[str, Callable[[], np.ndarray]]

_NEWER_NAMES = {"parametrizations.weight.original0": "weight_g", "parametrizations.weight.original1": "weight_v"}


class Weights:
    """Names are those of transformers' base model, whatever head the checkpoint was saved with."""

    def __init__(self, checkpoint: pb.Checkpoint, base_prefix: str) -> None:
        self._source = checkpoint.source
        self._readers: Readers = {}
        for file in checkpoint.weights():
            try:
                readers = _open(file)
            except (OSError, EOFError, RuntimeError, SafetensorError, UnpicklingError) as error:
                reason = str(error).strip().partition("\n")[0]
                raise pb.ParabenchError(f"Cannot read the weights in {file}: {reason}") from None
            for name, read in readers.items():
                for newer, older in _NEWER_NAMES.items():
                    name = name.replace(newer, older)
                self._readers[name.removeprefix(base_prefix)] = read

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self._readers:
            raise pb.ParabenchError(f"The model {self._source} lacks the tensor {name}.")
        return np.asarray(self._readers[name](), np.float32)


def _open(file: Path) -> Readers:
    if file.suffix == ".safetensors":
        tensors = safe_open(file, "numpy")
        names = tensors.keys()
        if all(tensors.get_slice(name).get_dtype() != "BF16" for name in names):
            return {name: partial(tensors.get_tensor, name) for name in names}
        # numpy has no bf16.
        loaded = torch_safetensors.load_file(file)
    else:
        loaded = torch.load(file, map_location="cpu", weights_only=True)
    return {name: partial(_to_numpy, tensor) for name, tensor in loaded.items()}


def _to_numpy(tensor: torch.Tensor) -> np.ndarray:
    return tensor.detach().float().numpy()
