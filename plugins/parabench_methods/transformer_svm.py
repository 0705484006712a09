"""Kodali, Kadiri & Alku's transformer baselines for vocal intensity."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np
from pydantic import model_validator

import parabench as pb
from parabench_methods.features.named import ExtractorOption, named_extractor, options_set
from parabench_methods.features.transformer import LayerName, ModelName, Transformer
from parabench_methods.learners.examples import Balance
from parabench_methods.learners.selection import score_figure
from parabench_methods.learners.svm import Kernel, Svm, predict_svm


class TransformerSvm(pb.Method):
    """One layer of wav2vec 2.0, HuBERT, WavLM, AST or Whisper, averaged over time, and an SVM."""

    name = "transformer-svm"

    model: ModelName = pb.option("facebook/wav2vec2-base-960h", "A hub name or a folder.")
    layer: LayerName | Literal["best"] = pb.option("last", "best chooses on the tuning splits.")
    kernel: Kernel = pb.option("rbf", "The SVM's kernel.")
    C: float | None = pb.option(None, "The SVM's cost; tuned unless given.", gt=0)
    balance: Balance = pb.option("auto", "auto weights the classes unless the metric is accuracy.")
    trim: bool = pb.option(False, "Remove silence first.")
    padded: bool = pb.option(False, "Pad Whisper's input to 30 s, as in its training. Only real frames are pooled.")
    finetune: bool = pb.option(False, "First fine-tune the encoder, within each fold.")
    epochs: int = pb.option(10, "The most epochs of fine-tuning.", ge=1)
    lr: float = pb.option(5e-5, "The learning rate of fine-tuning.", gt=0)
    extractor: ExtractorOption = pb.option("transformer", "Any registered extractor, in place of the encoder.")

    @model_validator(mode="after")
    def _only_encoders_have_layers(self) -> TransformerSvm:
        if self.extractor != Transformer.name and (self.finetune or self.layer == "best"):
            raise ValueError("finetune and layer=best need the transformer extractor")
        return self

    def _encoder(self, layer: LayerName | None = None) -> Transformer:
        layers: Any = layer if layer is not None else "all" if self.layer == "best" else self.layer
        settings: dict = {"model": self.model, "trim": self.trim, "padded": self.padded, "normalise": True}
        return Transformer(layers=(layers,), aggregations=("mean",), **settings)

    def extractors(self) -> list[pb.Extractor]:
        if self.extractor != Transformer.name:
            return [named_extractor(self.extractor, **options_set(self, "model", "trim", "padded"))]
        return [] if self.finetune else [self._encoder()]

    def models(self) -> tuple[str, ...]:
        return (self.model,) if self.finetune else ()

    def _features(self, clips: pb.Clips, layer: int | None) -> np.ndarray:
        if layer is None:
            return clips.features(*self.extractors())
        return clips.features(self._encoder(layer if layer >= 0 else "conv"))

    def fit(self, train: pb.TrainingSet) -> pb.Model:
        encoder = pb.Model(None)
        layers: list[Any] = (
            [None] if self.extractor != Transformer.name else self._encoder().layer_numbers(train.runtime)
        )
        embedded: dict[int, np.ndarray] = {}
        if self.finetune:
            from parabench_methods.networks.finetune import embed, finetune

            encoder = finetune(train, self.model, epochs=self.epochs, lr=self.lr, trim=self.trim, padded=self.padded)
            embedded = embed(encoder.state, train, self.model, layers, trim=self.trim, padded=self.padded)
            # The encoder has learnt the labels of every other split's dev side.
            train = replace(train, tuning=train.tuning[:1])

        def features(layer: int) -> np.ndarray:
            return embedded[layer] if embedded else self._features(train, layer)

        svm = Svm(self.kernel, self.C, self.balance)
        tuned = svm.tune(train, map(features, layers)) if layers[1:] else [svm.tune_one(train, features(*layers))]
        best = train.best([each.score for each in tuned])
        [state] = svm.refit(train, [(features(layers[best]), tuned[best])])
        choices, figures = {**encoder.choices, "C": tuned[best].cost, "solver": state["solver"]}, [*encoder.figures]
        if len(layers) > 1:
            choices["layer"] = layers[best]
            scores = {str(layer): each.score for layer, each in zip(layers, tuned, strict=True)}
            figures.append(score_figure(train, "Tuning score per layer", "layer", scores, "line"))
        return pb.Model(
            {"svm": state, "layer": layers[best], "encoder": encoder.state},
            choices,
            tuned[best].reported_score,
            figures,
        )

    def predict(self, state: Any, clips: pb.Clips) -> np.ndarray:
        layer = state["layer"]
        if not self.finetune:
            return predict_svm(state["svm"], self._features(clips, layer))
        from parabench_methods.networks.finetune import embed

        embedded = embed(state["encoder"], clips, self.model, [layer], trim=self.trim, padded=self.padded)
        return predict_svm(state["svm"], embedded[layer])
