"""Kodali, Kadiri & Alku's transformer baselines for vocal intensity."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
from pydantic import model_validator

import parabench as pb
from parabench_methods.encoders.whisper_padding import Padding
from parabench_methods.features.named import ExtractorOption
from parabench_methods.features.transformer import PADDED_HELP, LayerName, ModelName, Transformer
from parabench_methods.learners.examples import Balance
from parabench_methods.learners.kernels import Kernel
from parabench_methods.learners.selection import score_figure
from parabench_methods.learners.svm import Svm, predict_svm
from parabench_methods.one_extractor import OneExtractorMethod
from parabench_methods.wording import extractor_words, layer_words
lazy from parabench_methods.networks.finetune import embed, finetune

type Layer = int | None
"""None stands for all that an extractor gives."""


class TransformerSvm(OneExtractorMethod):
    """One layer of wav2vec 2.0, HuBERT, WavLM, AST or Whisper, averaged over time, and an SVM."""

    name = "transformer-svm"
    passed_on = ("model", "trim", "padded")

    model: ModelName = pb.option("facebook/wav2vec2-base-960h", "A hub name or a folder.")
    layer: LayerName | Literal["best"] = pb.option("last", "best chooses on the tuning splits.")
    kernel: Kernel = pb.option("rbf", "The SVM's kernel.")
    C: float | None = pb.option(None, "The SVM's cost; tuned unless given.", gt=0)
    balance: Balance = pb.option("auto", "auto weights the classes unless the metric is accuracy.")
    trim: bool = pb.option(False, "Remove silence first.")
    padded: Padding = pb.option(False, PADDED_HELP)
    finetune: bool = pb.option(False, "First fine-tune the encoder, within each fold.")
    epochs: int = pb.option(10, "The most epochs of fine-tuning.", ge=1)
    lr: float = pb.option(5e-5, "The learning rate of fine-tuning.", gt=0)
    extractor: ExtractorOption = pb.option("transformer", "Any registered extractor, in place of the encoder.")

    @model_validator(mode="after")
    def _extractor_suits_the_options(self) -> Self:
        if self.finetune and not self.uses_own_extractor:
            raise ValueError("finetune needs the transformer extractor")
        if self.layer == "best" and type(self.main_extractor()).by_layer is pb.Extractor.by_layer:
            raise ValueError("layer=best needs an extractor that has layers, such as transformer")
        return self

    def own_extractor(self) -> Transformer:
        return Transformer(
            model=self.model,
            layers=("all" if self.layer == "best" else self.layer,),
            aggregations=("mean",),
            trim=self.trim,
            padded=self.padded,
            normalise=True,
        )

    def extractors(self) -> list[pb.Extractor]:
        return [] if self.finetune else super().extractors()

    def models(self) -> tuple[str, ...]:
        return (self.model,) if self.finetune else ()

    def _svm(self) -> Svm:
        return Svm(self.kernel, self.C, self.balance)

    def _picks_layers(self) -> bool:
        return self.uses_own_extractor or self.layer == "best"

    def unused_options(self) -> set[str]:
        unused = super().unused_options()
        if not self.finetune:
            unused |= {"epochs", "lr"}
        if not self._picks_layers():
            unused.add("layer")
        return unused

    def describe(self) -> str:
        layer = "the best layer" if self.layer == "best" else layer_words(self.layer)
        if self.uses_own_extractor:
            training = "fine-tuned within each fold" if self.finetune else "frozen"
            return f"{self._svm().describe()} on the mean over time of {layer} of {self.model}, which is {training}."
        features = extractor_words(self.main_extractor())
        if self.layer == "best":
            features = f"{layer} of {features}"
        return f"{self._svm().describe()} on {features}."

    def _reader(self, clips: pb.Clips, layers: Sequence[Any], tuned_encoder: Any) -> Callable[[Any], np.ndarray]:
        """Gives the features of each of `layers`. Those of a frozen encoder are read only when asked for."""
        if self.finetune:
            return embed(tuned_encoder, clips, self.model, layers, trim=self.trim, padded=self.padded).__getitem__
        whole = self.main_extractor()
        extractors: dict[Layer, pb.Extractor] = {None: whole}
        extractors.update(whole.by_layer(clips.runtime).items())
        return lambda layer: clips.features(extractors[layer])

    def fit(self, train: pb.TrainingSet) -> pb.Model:
        layers: list[Any] = list(self.main_extractor().by_layer(train.runtime)) if self._picks_layers() else [None]
        encoder = pb.Model(None)
        if self.finetune:
            encoder = finetune(train, self.model, epochs=self.epochs, lr=self.lr, trim=self.trim, padded=self.padded)
            # The encoder has learnt the labels of every other split's dev side.
            train = replace(train, tuning=train.tuning[:1])
        features = self._reader(train, layers, encoder.state)

        svm = self._svm()
        if len(layers) > 1:
            tuned = svm.tune(train, map(features, layers))
        else:
            tuned = [svm.tune_one(train, features(layers[0]))]
        best = train.best([each.score for each in tuned])
        [machine] = svm.refit(train, [(features(layers[best]), tuned[best])])

        choices = {**encoder.choices, "C": tuned[best].cost, "solver": machine["solver"]}
        figures = [*encoder.figures]
        if len(layers) > 1:
            choices["layer"] = layers[best]
            scores = {str(layer): each.score for layer, each in zip(layers, tuned, strict=True)}
            figures.append(score_figure(train, "Tuning score per layer", "layer", scores, "line"))
        state = {"svm": machine, "layer": layers[best], "encoder": encoder.state}
        return pb.Model(state, choices, tuned[best].reported_score, figures)

    def predict(self, state: Any, clips: pb.Clips) -> np.ndarray:
        features = self._reader(clips, [state["layer"]], state["encoder"])
        return predict_svm(state["svm"], features(state["layer"]))
