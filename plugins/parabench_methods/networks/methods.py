"""ResNets on spectrogram images, after Lin He, "Classification of Vocal Intensity Categories using
ResNet" (Leiden University, 2025).
"""

from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import BeforeValidator, model_validator

import parabench as pb
from parabench_methods.features.spectrogram import Input
from parabench_methods.networks.images import SpectrogramImage
from parabench_methods.networks.recipe import Design, Optimizer, Recipe, Schedule
lazy from parabench_methods.networks.image_learner import ImageLearner, read_images, row_statistics
lazy from parabench_methods.networks.loop import predict_network, train_network

_NARROW = {"pretrained": False, "optimizer": "adam", "schedule": "cosine"}
"""With little time, a narrow network learns more from scratch than a wide one from ImageNet's weights."""
PRESETS: dict[str, dict[str, Any]] = {
    "thesis": {},
    "quick": {**_NARROW, "width": 16, "size": 96, "epochs": 20, "lr": 0.003, "augment": ("masks",)},
    "demo": {**_NARROW, "width": 8, "size": 32, "epochs": 8, "lr": 0.005, "hop": 10.0},
}
GRID: list[tuple[Optimizer, float]] = [(name, lr) for name in ("sgd", "adam") for lr in (0.001, 0.01, 0.02)]
FULL_WIDTH = 64
_SHOWN = {"spectrogram": "spectrograms", "mel": "mel spectrograms", "mfcc": "MFCCs"}

Augmentations = Annotated[
    pb.CommaList[Literal["noise", "pitch", "masks"]], BeforeValidator(lambda value: () if value == "none" else value)
]


class SpectrogramNetwork(pb.Method):
    """An image network that is trained on one spectrogram per clip."""

    architecture: ClassVar[str]

    preset: Literal["thesis", "quick", "demo"] = pb.option("thesis", "Defaults for the options that are not given.")
    input: Input = pb.option("mel", "What the image shows.")
    hop: float = pb.option(5.0, "Milliseconds from one frame to the next.", ge=1, le=1000)
    window: float = pb.option(25.0, "Milliseconds in a frame.", ge=1, le=64)
    trim: bool = pb.option(False, "Remove silence first.")
    size: int = pb.option(224, "The image's height and width.", ge=32, le=1024)
    epochs: int = pb.option(30, "The most epochs; the best on held-out training speakers is kept.", ge=1, le=10_000)
    optimizer: Optimizer = pb.option("sgd", "SGD has momentum 0.9. All have weight decay 5e-4.")
    lr: float = pb.option(0.001, "The learning rate, or its peak under a schedule.", gt=0)
    schedule: Schedule = pb.option("constant", "How the learning rate changes.")
    grid: bool = pb.option(False, "Choose `optimizer` and `lr` from the thesis's six pairs.")
    refit: bool | Literal["auto"] = pb.option(
        "auto", "Train again on the whole training side, up to the chosen epoch. auto does where there is a dev split."
    )
    augment: Augmentations = pb.option((), "Any of noise, pitch and masks, for the training side.")
    pretrained: bool = pb.option(True, "Start from ImageNet weights, or else from random ones.")
    backbone: str = pb.option("", "Another image network: a hub name or a folder.")
    width: int = pb.option(FULL_WIDTH, "Channels in the first stage of a ResNet that is not pretrained.", ge=4, le=256)

    @model_validator(mode="after")
    def _apply_preset(self) -> Self:
        preset = PRESETS[self.preset]
        # Set past pydantic's record of given options, so that a result shows the values in force
        # while its variant names only what the user chose.
        self.__dict__.update({key: value for key, value in preset.items() if key not in self.model_fields_set})
        if self.pretrained or self.backbone:
            if "width" in self.model_fields_set and self.width != FULL_WIDTH:
                raise ValueError("width needs pretrained=false and no backbone")
            self.__dict__["width"] = FULL_WIDTH
        for key in ("optimizer", "lr"):
            if self.grid and getattr(self, key) != preset.get(key, type(self).model_fields[key].default):
                raise ValueError(f"grid=true chooses {key} itself, so leave one of them out")
        return self

    def models(self) -> tuple[str, ...]:
        if self.backbone:
            return (self.backbone,)
        return (f"timm/{self.architecture}.a1_in1k",) if self.pretrained else ()

    def extractors(self) -> list[SpectrogramImage]:
        """The plain images, then one version of them for each augmentation of the waveform."""
        kinds = [None, *(kind for kind in ("noise", "pitch") if kind in self.augment)]
        settings = self.model_dump(include={"input", "hop", "window", "trim", "size"})
        return [SpectrogramImage(**settings, augmentation=kind) for kind in kinds]

    def describe(self) -> str:
        if self.pretrained:
            network = f"The pretrained {self.models()[0]}"
        elif self.backbone:
            network = f"The architecture of {self.backbone}, from random weights,"
        else:
            network = f"A {self.architecture} of width {self.width}, from random weights,"
        images = f"{self.size} × {self.size} images of {_SHOWN[self.input]}"
        if self.trim:
            images += " with silence cut"
        if self.augment:
            images += f", augmented with {' and '.join(self.augment)}"
        chosen = "the optimiser, its rate and the epoch" if self.grid else "the epoch"
        refit = {
            True: " It is then trained again on the whole training side.",
            "auto": " Where there is a dev split, it is then trained again on train and dev.",
            False: "",
        }[self.refit]
        return (
            f"{network} is trained for up to {self.epochs} epochs on {images}. "
            f"Held-out training speakers choose {chosen}.{refit}"
        )

    def unused_options(self) -> set[str]:
        # A preset acts only through the options that it sets.
        return {"preset", "optimizer", "lr"} if self.grid else {"preset"}

    def seen_corpora(self) -> tuple[str, ...] | None:
        if not self.pretrained:
            return ()
        return None if self.backbone else ("ImageNet",)

    def design(self) -> Design:
        model = next(iter(self.models()), "")
        return Design(model, self.pretrained, self.architecture, self.width, self.size, "masks" in self.augment)

    def fit(self, train: pb.TrainingSet) -> pb.Model:
        images = read_images(train, self.extractors())
        statistics = row_statistics(images, train.tuning[0].train)
        pairs = GRID if self.grid else [(self.optimizer, self.lr)]
        recipes = [Recipe(self.epochs, name, lr, self.schedule) for name, lr in pairs]
        has_dev_split = len(train.tuning) == 1
        refit = has_dev_split if self.refit == "auto" else self.refit
        model = train_network(ImageLearner(self.design(), train, images, statistics), train, recipes, refit)
        model.state["statistics"] = statistics
        return model

    def predict(self, state: dict[str, Any], clips: pb.Clips) -> np.ndarray:
        images = read_images(clips, self.extractors()[:1])
        return predict_network(ImageLearner(self.design(), clips, images, state["statistics"]), state)


class ResNet34(SpectrogramNetwork):
    """A ResNet34 trained on spectrogram images, with the epoch chosen on held-out training speakers."""

    name = architecture = "resnet34"


class ResNet101(SpectrogramNetwork):
    """A ResNet101 trained on spectrogram images, with the epoch chosen on held-out training speakers."""

    name = architecture = "resnet101"
