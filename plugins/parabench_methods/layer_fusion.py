"""parabench's own baseline: the layers of a frozen encoder, each with a ridge model, stacked."""

from collections.abc import Iterator
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from pydantic import model_validator

import parabench as pb
from parabench_methods.encoders.whisper_padding import Padding
from parabench_methods.features.named import ExtractorOption
from parabench_methods.features.transformer import PADDED_HELP, Depth, ModelName, Transformer, TransformerOnAThird
from parabench_methods.learners.cores import single_blas_thread, threads_for
from parabench_methods.learners.examples import balanced, dev_rows, examples_of
from parabench_methods.learners.ridge import Ridge, ridge_targets
from parabench_methods.learners.scaling import Scaler, fit_scaler, scale, scale_per_speaker
from parabench_methods.learners.selection import score_figure
from parabench_methods.learners.stacking import fit_doubt, fit_stack, oddness, predict_stack, with_doubt
from parabench_methods.one_extractor import OneExtractorMethod
from parabench_methods.speakers.normalising import SpeakerNormalising
from parabench_methods.wording import extractor_words

AGGREGATIONS: pb.Aggregations = ("mean", "std", "p25", "p75")
PENALTIES = (0.2, 2.0)
"""Per dimension, so that they suit features of any width. Of equal tuning scores, the first wins."""


class _Layer(NamedTuple):
    """One layer's ridge models. Each list has an item per penalty."""

    out_of_fold: list[np.ndarray]
    refitted: list[dict[str, Any]]
    oddness: np.ndarray


class LayerFusion(OneExtractorMethod, SpeakerNormalising):
    """A ridge model on the speech frames of each layer of a frozen encoder, weighted and calibrated out of fold."""

    name = "layer-fusion"
    passed_on = ("model",)
    former_defaults: ClassVar = {"layers": "all", "padded": False, "robust": False}

    model: ModelName = pb.option("openai/whisper-small", "A hub name or a folder.")
    layers: Depth = pb.option("lower", "lower leaves out the top third of the blocks, which mostly tell the words.")
    padded: Padding = pb.option("sparse", PADDED_HELP)
    robust: bool | Literal["auto"] = pb.option(
        "auto", "Also train on copies with echo, noise or a narrow band: of a third of the clips, or with true of all."
    )
    extractor: ExtractorOption = pb.option("transformer", "Any registered extractor. Its parts stand for the layers.")

    @model_validator(mode="after")
    def _extractor_suits_the_options(self) -> Self:
        if self.robust is True and not self.uses_own_extractor:
            raise ValueError("robust needs the transformer extractor")
        return self

    def own_extractor(self) -> Transformer:
        return Transformer(
            model=self.model, layers=(self.layers,), aggregations=AGGREGATIONS, frames=("speech",), padded=self.padded
        )

    def _copy_extractors(self) -> list[pb.Extractor]:
        if not (self.robust and self.uses_own_extractor):
            return []
        kind = TransformerOnAThird if self.robust == "auto" else Transformer
        return [kind(**self.own_extractor().chosen_options(), augment="degrade")]

    def extractors(self) -> list[pb.Extractor]:
        return [*super().extractors(), *self._copy_extractors()]

    def unused_options(self) -> set[str]:
        return super().unused_options() | (set() if self.uses_own_extractor else {"layers", "padded", "robust"})

    def describe(self) -> str:
        if self.uses_own_extractor:
            layers = "each layer" if self.layers == "all" else "each layer in the lower two thirds"
            features = f"the speech frames of {layers} of {self.model}, which is frozen"
        else:
            features = f"each part of {extractor_words(self.main_extractor())}"
        sentences = [f"A ridge model on {features}. The models are weighted and calibrated out of fold."]
        if self._copy_extractors():
            copied = "a third of the clips" if self.robust == "auto" else "all clips"
            sentences.append(f"They also train on copies of {copied} with echo, noise or a narrow band.")
        return " ".join([*sentences, *self.describe_speakers()])

    def voice_views(self, clips: pb.Clips) -> list[np.ndarray]:
        views = super().voice_views(clips)
        if self.uses_own_extractor:
            # Later layers trade the voice for the words.
            layers = list(Transformer(model=self.model, layers=("all",)).by_layer(clips.runtime))
            early = {"layers": layers[: len(layers) // 3 + 1], "aggregations": ("mean", "std")}
            views.append(clips.features(self.own_extractor().with_options(early)))
        return views

    def _layers(self, clips: pb.Clips, extractor: pb.Extractor) -> Iterator[np.ndarray]:
        if self.uses_own_extractor:
            return map(clips.features, extractor.by_layer(clips.runtime).values())
        return (values.reshape(len(clips), -1) for _, values in clips.parts(extractor))

    def fit(self, train: pb.TrainingSet) -> pb.Model:
        finder = self.fit_speaker_finder(train)
        versions = [(self.main_extractor(), np.arange(len(train)))]
        for extractor in self._copy_extractors():
            if len(rows := np.flatnonzero([extractor.runs_on(clip) for clip in train.ids])):
                versions.append((extractor, rows))
        # The copies are on the dev sides too, so that the posteriors are calibrated for poor recordings.
        examples = examples_of(train, np.concatenate([rows for _, rows in versions]))
        targets = ridge_targets(examples.labels, len(train.task.classes))
        dev = dev_rows(examples)
        dev_weights = balanced(examples, dev, "auto")[1]
        speakers = [train.speakers[rows] if finder and train.speakers is not None else None for _, rows in versions]

        def fit_layer(copies: tuple[np.ndarray, ...]) -> _Layer:
            scaler = fit_scaler(np.concatenate(copies))
            scaled = np.concatenate([_standardise(scaler, *each) for each in zip(copies, speakers, strict=True)])
            return _fit_layer(examples, Ridge(scaled, targets), scaler)

        with single_blas_thread():
            features = zip(*(self._layers(train.subset(rows), extractor) for extractor, rows in versions), strict=True)
            layers = list(pb.thread_map(fit_layer, features, threads=threads_for(len(targets)), ahead=1))
            per_penalty = np.stack([layer.out_of_fold for layer in layers], axis=1)
            stacks = [fit_stack(outputs, targets[dev], dev_weights) for outputs in per_penalty]
            of_clips = per_penalty[:, :, dev < len(train)]
            scores = [train.tuning_score(outputs) for outputs in map(predict_stack, stacks, of_clips, strict=True)]
        best = train.best(scores)

        state = {"finder": finder, "layers": [layer.refitted[best] for layer in layers], "stack": stacks[best]}
        if train.task.classes:
            state["doubt"] = fit_doubt(np.mean([layer.oddness for layer in layers], axis=0), len(train))
        figures = _figures(train, of_clips[best], stacks[best]["mixture"])
        return pb.Model(state, {"penalty": PENALTIES[best]}, scores[best], figures)

    def predict(self, state: Any, clips: pb.Clips) -> np.ndarray:
        speakers = self.find_speakers(state["finder"], clips) if state["finder"] else None
        outputs, oddnesses = [], []
        for model, features in zip(state["layers"], self._layers(clips, self.main_extractor()), strict=True):
            # In double precision, so that a clip's output does not depend on where in the batch it lies.
            scaled = _standardise(model["scaler"], features, speakers).astype(float)
            outputs.append(scaled @ model["slopes"] + model["offsets"])
            oddnesses.append(oddness(scaled))
        stacked = predict_stack(state["stack"], np.array(outputs))
        return with_doubt(state["doubt"], stacked, np.mean(oddnesses, axis=0)) if "doubt" in state else stacked


def _standardise(scaler: Scaler, features: np.ndarray, speakers: np.ndarray | None) -> np.ndarray:
    return scale(scaler, features) if speakers is None else scale_per_speaker(scaler, features, speakers)


def _fit_layer(examples: pb.TrainingSet, ridge: Ridge, scaler: Scaler) -> _Layer:
    """The refit is made for every penalty at once, which costs less than to read and scale the layer again."""
    penalties = [penalty * ridge.features.shape[1] for penalty in PENALTIES]
    out_of_fold = []
    for split in examples.tuning:
        slopes, offsets = ridge.fit(*balanced(examples, split.train, "auto"), penalties)
        out_of_fold.append(ridge.features[split.dev] @ slopes + offsets.astype(np.float32))
    slopes, offsets = ridge.fit(*balanced(examples, np.arange(len(examples.labels)), "auto"), penalties)
    per_penalty = zip(np.hsplit(slopes, len(penalties)), np.split(offsets, len(penalties)), strict=True)
    refitted = [{"scaler": scaler, "slopes": own.copy(), "offsets": offset} for own, offset in per_penalty]
    return _Layer(np.hsplit(np.concatenate(out_of_fold), len(penalties)), refitted, oddness(ridge.features))


def _figures(train: pb.TrainingSet, outputs: np.ndarray, mixture: np.ndarray) -> list[pb.Figure]:
    alone = outputs if train.task.classes else outputs[..., 0]
    scores = {str(layer): train.tuning_score(each) for layer, each in enumerate(alone)}
    series = {"weight": tuple(mixture.round(3).tolist())}
    return [
        score_figure(train, "Tuning score per layer", "layer", scores, "line"),
        pb.Figure(
            title="Weight per layer", kind="bars", x_label="layer", y_label="weight", x=tuple(scores), series=series
        ),
    ]
