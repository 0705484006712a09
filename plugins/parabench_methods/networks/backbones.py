"""Image networks from the hub or a folder, each as a module from grey images to features."""

import inspect
from typing import Any

import torch
from torch import nn
lazy import transformers

import parabench as pb
from parabench_methods.networks.resnet import LAYOUTS, ResNet
lazy from parabench_methods.encoders.pretrained import load_config, load_pretrained, loading


def load_backbone(checkpoint: pb.Checkpoint, size: int, pretrained: bool) -> ResNet | TransformersBackbone:
    """Without `pretrained`, only the architecture is taken."""
    if "architecture" not in checkpoint.config:
        return TransformersBackbone(checkpoint, size, pretrained)
    architecture = checkpoint.config["architecture"]
    if architecture not in LAYOUTS:
        raise pb.ParabenchError(
            f"The model {checkpoint.source} is a {architecture} in timm's format, in which only "
            f"{', '.join(LAYOUTS)} can be read. Give a model in the format of transformers."
        )
    resnet = ResNet(architecture)
    if pretrained:
        resnet.load_timm(checkpoint)
    return resnet


class TransformersBackbone(nn.Module):
    """The mean over the last layer's places or tokens."""

    def __init__(self, checkpoint: pb.Checkpoint, size: int, pretrained: bool) -> None:
        super().__init__()
        self.model = _load(checkpoint, size, pretrained).eval()
        self.channels = getattr(self.model.config, "num_channels", 3)
        takes = inspect.signature(self.model.forward).parameters
        self.settings = {"interpolate_pos_encoding": True} if "interpolate_pos_encoding" in takes else {}
        if getattr(self.model.config, "image_size", size) != size:
            # Resizing a position table has no deterministic gradient on a GPU.
            for name, parameter in self.model.named_parameters():
                parameter.requires_grad_("position_embedding" not in name)
        try:
            with torch.no_grad():
                self.dimensions = self(torch.zeros(1, 1, size, size)).shape[1]
        except (ValueError, RuntimeError, AttributeError) as error:
            raise pb.ParabenchError(f"The model {checkpoint.source} takes no image of size={size}: {error}") from None

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        colour = images.expand(-1, self.channels, -1, -1).contiguous(memory_format=torch.channels_last)
        hidden = self.model(pixel_values=colour, **self.settings).last_hidden_state.float()
        return hidden.mean((2, 3) if hidden.dim() == 4 else 1)


def _load(checkpoint: pb.Checkpoint, size: int, pretrained: bool) -> Any:
    config = load_config(checkpoint)
    kind = transformers.MODEL_MAPPING.get(type(config), None)
    if getattr(kind, "main_input_name", None) != "pixel_values":
        raise pb.ParabenchError(f"The model {checkpoint.source} is a {config.model_type}, not an image backbone.")
    # An image classifier's checkpoint has no pooler, and none is used.
    settings: dict[str, Any] = {}
    if "add_pooling_layer" in inspect.signature(kind).parameters:
        settings["add_pooling_layer"] = False
    if pretrained:
        return load_pretrained(checkpoint, kind, **settings)
    config.image_size = size
    with loading(checkpoint):
        return kind(config, **settings)
