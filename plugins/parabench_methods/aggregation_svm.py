"""Vetráb & Gosztolya, Aggregation Strategies of Wav2vec 2.0 Embeddings for Computational Paralinguistic Tasks."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
from pydantic import model_validator

import parabench as pb
from parabench_methods.features.named import ExtractorOption
from parabench_methods.features.transformer import LayerName, ModelName, Transformer
from parabench_methods.features.waveforms import Augmentation
from parabench_methods.learners.examples import Balance, balanced, examples_of
from parabench_methods.learners.frame_weights import fit_frame_weights, weighted_mean
from parabench_methods.learners.ridge import ridge_targets
from parabench_methods.learners.scaling import Scaler, fit_scaler, scale_per_speaker
from parabench_methods.learners.selection import select
from parabench_methods.learners.svm import Svm, predict_svm
from parabench_methods.one_extractor import OneExtractorMethod
from parabench_methods.speakers.normalising import SpeakerNormalising
from parabench_methods.wording import and_list, extractor_words, layer_words

type FeatureSets = Iterator[tuple[str, np.ndarray]]

_SELECT_WORDS = {
    "forward": "A linear SVM for each of {}, fused by forward selection.",
    "all": "A linear SVM for each of {}, all averaged.",
    "concatenate": "One linear SVM on {}.",
}


class AggregationSvm(OneExtractorMethod, SpeakerNormalising):
    """Eleven aggregations of wav2vec 2.0 frames, a linear SVM for each, and forward selection among them."""

    name = "aggregation-svm"
    passed_on = ("model", "aggregations")

    model: ModelName = pb.option("jonatasgrosman/wav2vec2-large-xlsr-53-german", "A hub name or a folder.")
    layer: LayerName = pb.option("conv", "The last convolutional layer, the last layer, or a number.")
    aggregations: pb.Aggregations = pb.option(pb.AGGREGATIONS, "How frames are pooled over time.")
    select: Literal["forward", "all", "concatenate"] = pb.option(
        "forward", "Average the posteriors of the best subset or of all, or give one SVM all aggregations."
    )
    balance: Balance = pb.option("auto", "auto weights the classes unless the metric is accuracy.")
    frame_weights: bool = pb.option(False, "Add a mean whose weights over time are learned.")
    augment: pb.CommaList[Augmentation] = pb.option((), "Also train on a distorted copy of each kind.")
    extractor: ExtractorOption = pb.option("transformer", "Any registered extractor, in place of the encoder.")

    @model_validator(mode="after")
    def _extractor_suits_the_options(self) -> Self:
        if (self.frame_weights or self.augment) and not self.uses_own_extractor:
            raise ValueError("frame_weights and augment need the transformer extractor")
        return self

    def own_extractor(self) -> Transformer:
        return Transformer(model=self.model, layers=(self.layer,), aggregations=self.aggregations)

    def _extractor(self, augment: Augmentation | None, segments: bool = False) -> pb.Extractor:
        if augment or segments:
            return self.own_extractor().with_options({"augment": augment, "segments": segments})
        return self.main_extractor()

    def extractors(self) -> list[pb.Extractor]:
        extra = [self._extractor(kind) for kind in self.augment]
        if self.frame_weights:
            extra += [self._extractor(kind, segments=True) for kind in (None, *self.augment)]
        return [*super().extractors(), *extra]

    def _pooled(self) -> list[str]:
        return [*self.aggregations, "weighted mean"] if self.frame_weights else [*self.aggregations]

    def unused_options(self) -> set[str]:
        unused = super().unused_options()
        if not self.uses_own_extractor:
            unused.add("layer")
        elif len(self._pooled()) == 1:
            unused.add("select")
        return unused

    def describe(self) -> str:
        if self.uses_own_extractor:
            features = f"the {and_list(self._pooled())} over time of {layer_words(self.layer)} of {self.model}"
        else:
            features = f"the parts of {extractor_words(self.main_extractor())}"
        select = "concatenate" if "select" in self.unused_options() else self.select
        sentences = [_SELECT_WORDS[select].format(features)]
        if self.augment:
            sentences.append(f"It also trains on copies distorted by {and_list(self.augment)}.")
        return " ".join([*sentences, *self.describe_speakers()])

    def _sets(self, clips: pb.Clips, attention: dict | None, augment: Augmentation | None = None) -> FeatureSets:
        def separate() -> FeatureSets:
            for part, values in clips.parts(self._extractor(augment)):
                # Its own extractor gives one layer, whose number need not be in every name.
                name = part.partition(".")[2] if self.uses_own_extractor else part
                yield name, values.reshape(len(clips), -1)
            if attention:
                yield "weighted", weighted_mean(attention, clips.features(self._extractor(augment, segments=True)))

        if self.select == "concatenate":
            yield "concatenated", np.hstack([values for _, values in separate()])
        else:
            yield from separate()

    def fit(self, train: pb.TrainingSet) -> pb.Model:
        finder = self.fit_speaker_finder(train)
        attention = None
        if self.frame_weights:
            # The weights learn the labels of every other split's dev side.
            train = replace(train, tuning=train.tuning[:1])
            rows, weights = balanced(train, train.tuning[0].train, self.balance)
            stretches = train.subset(rows).features(self._extractor(None, segments=True))
            targets = ridge_targets(train.labels[rows], len(train.task.classes))
            attention = fit_frame_weights(stretches, targets, weights)
        scalers: dict[str, Scaler | None] = {}

        def sets() -> FeatureSets:
            for copies in zip(*(self._sets(train, attention, kind) for kind in (None, *self.augment)), strict=True):
                name = copies[0][0]
                blocks = [values for _, values in copies]
                scalers[name] = scaler = fit_scaler(blocks[0]) if finder else None
                if scaler and train.speakers is not None:
                    blocks = [scale_per_speaker(scaler, block, train.speakers) for block in blocks]
                yield name, np.concatenate(blocks)

        svm = Svm(balance=self.balance)
        examples = examples_of(train, np.tile(np.arange(len(train)), 1 + len(self.augment)), judged=len(train))
        fits = svm.tune(examples, (values for _, values in sets()))
        tuned = dict(zip(scalers, fits, strict=True))
        outputs = {name: each.outputs for name, each in tuned.items()}
        chosen = select(train, outputs, "forward" if self.select == "forward" else "all", "aggregation")
        names = [name for name in tuned if name in chosen.names]
        models = svm.refit(examples, ((values, tuned[name]) for name, values in sets() if name in names))
        state = {
            "finder": finder,
            "attention": attention,
            "sets": {name: {"scaler": scalers[name], "svm": model} for name, model in zip(names, models, strict=True)},
        }
        choices = {"aggregations": "+".join(chosen.names), "solver": models[0]["solver"]}
        choices |= {f"C ({name})": tuned[name].cost for name in names}
        return pb.Model(state, choices, chosen.score, chosen.figures)

    def predict(self, state: Any, clips: pb.Clips) -> np.ndarray:
        speakers = self.find_speakers(state["finder"], clips) if state["finder"] else None
        outputs = []
        for name, values in self._sets(clips, state["attention"]):
            if model := state["sets"].get(name):
                scaled = values if speakers is None else scale_per_speaker(model["scaler"], values, speakers)
                outputs.append(predict_svm(model["svm"], scaled))
        return np.mean(outputs, axis=0)
