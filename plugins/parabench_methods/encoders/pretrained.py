"""The one place where transformers loads a model."""

from collections.abc import Iterator
from contextlib import contextmanager
from pickle import UnpicklingError
from typing import Any

import torch
import transformers
from safetensors import SafetensorError

import parabench as pb

_UNUSED = ("masked_spec_embed", "num_batches_tracked")
"""Tensors that only pretraining's masks and a norm's bookkeeping need."""


@contextmanager
def loading(checkpoint: pb.Checkpoint) -> Iterator[None]:
    """Keep transformers quiet, and turn what it raises for a bad model into one line."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield
    except (OSError, ValueError, RuntimeError, ImportError, SafetensorError, UnpicklingError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise pb.ParabenchError(f"Cannot load the model {checkpoint.source}: {reason}") from None


def load_config(checkpoint: pb.Checkpoint) -> Any:
    with loading(checkpoint):
        return transformers.AutoConfig.from_pretrained(checkpoint.folder, trust_remote_code=False)


def load_preprocessor(checkpoint: pb.Checkpoint) -> Any:
    """What turns a waveform into the model's input."""
    if checkpoint.file("preprocessor_config.json") is None and checkpoint.file("processor_config.json") is None:
        raise pb.ParabenchError(f"The model {checkpoint.source} has no preprocessor_config.json.")
    with loading(checkpoint):
        preprocessor = transformers.AutoFeatureExtractor.from_pretrained(checkpoint.folder, trust_remote_code=False)
    if preprocessor.sampling_rate != pb.SAMPLE_RATE:
        raise pb.ParabenchError(f"The model {checkpoint.source} does not take 16 kHz audio.")
    return preprocessor


def load_pretrained(checkpoint: pb.Checkpoint, kind: Any = None, needed: str = "", **settings: Any) -> Any:
    """The model in fp32, as the class `kind` or else the base model. `settings` go to `from_pretrained`.

    A checkpoint that lacks a tensor whose name starts with `needed` is refused.
    """
    # Given only a folder, transformers asks the hub nothing, not even to convert .bin weights.
    checkpoint.weights()
    with loading(checkpoint):
        model, report = (kind or transformers.AutoModel).from_pretrained(
            checkpoint.folder, dtype=torch.float32, output_loading_info=True, trust_remote_code=False, **settings
        )
    if lacking := sorted(key for key in report["missing_keys"] if key.startswith(needed) and not key.endswith(_UNUSED)):
        raise pb.ParabenchError(
            f"The model {checkpoint.source} lacks these tensors, which would be left random:{pb.listing(lacking)}"
        )
    if "masked_spec_embed" in report["missing_keys"]:
        model.masked_spec_embed.data.zero_()  # Or it would differ from one loading to the next.
    return model
