"""Attention pooling over one layer of a frozen encoder."""

from typing import Any

import numpy as np

import parabench as pb
from parabench_methods.features.named import ExtractorOption, named_extractor
from parabench_methods.features.transformer import LayerName, ModelName
from parabench_methods.networks.recipe import Recipe
from parabench_methods.pretraining import corpora_seen_by
lazy from parabench_methods.networks.attention import FrameLearner, frame_statistics
lazy from parabench_methods.networks.loop import predict_network, train_network


class AttentionPooling(pb.Method):
    """Learns which frames of a frozen encoder's layer matter, pools them, and classifies the result."""

    name = "attention-pooling"
    reads_frames = True

    model: ModelName = pb.option("openai/whisper-small", "A hub name or a folder.")
    layer: LayerName = pb.option("last", "The layer whose frames are pooled.")
    extractor: ExtractorOption = pb.option("transformer", "Any registered extractor that gives frames.")
    heads: int = pb.option(4, "How many sets of attention weights are learnt.", ge=1, le=64)
    epochs: int = pb.option(15, "The most epochs; held-out training speakers choose how many.", ge=1, le=10_000)
    lr: float = pb.option(0.003, "The peak of AdamW's learning rate.", gt=0)

    def extractors(self) -> list[pb.Extractor]:
        return [named_extractor(self.extractor, model=self.model, layers=self.layer)]

    def unused_options(self) -> set[str]:
        return {"model", "layer"}  # They act only through the extractor's options.

    def describe(self) -> str:
        [extractor] = self.extractors()
        source = f"the {extractor.name} extractor"
        if layers := getattr(extractor, "layers", None):
            source = f"layer {layers[0]} of {' and '.join(extractor.models()) or extractor.name}"
        return f"Attention with {self.heads} heads pools the frames of {source}, and a linear layer reads the result."

    def seen_corpora(self) -> tuple[str, ...] | None:
        return corpora_seen_by(self.extractors())

    def fit(self, train: pb.TrainingSet) -> pb.Model:
        frames = train.frames(*self.extractors())
        statistics = frame_statistics(frames)
        recipe = Recipe(self.epochs, "adamw", self.lr, "cosine", weight_decay=0.01)
        model = train_network(FrameLearner(train, frames, statistics, self.heads), train, [recipe], refit=True)
        model.state["statistics"] = statistics
        return model

    def predict(self, state: dict[str, Any], clips: pb.Clips) -> np.ndarray:
        frames = clips.frames(*self.extractors())
        return predict_network(FrameLearner(clips, frames, state["statistics"], self.heads), state)
