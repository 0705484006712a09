"""parabench's own baseline: every layer of a frozen encoder, each with a ridge model, stacked."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import parabench as pb
from parabench_methods.features.named import ExtractorOption, named_extractor, options_set
from parabench_methods.features.transformer import ModelName, Transformer
from parabench_methods.learners.cores import single_blas_thread, threads_for
from parabench_methods.learners.examples import balanced, dev_rows
from parabench_methods.learners.ridge import fit_ridge, ridge_targets
from parabench_methods.learners.scaling import Scaler, fit_scaler, scale, scale_per_speaker
from parabench_methods.learners.selection import score_figure
from parabench_methods.learners.stacking import fit_stack, predict_stack
from parabench_methods.speakers.normalising import SpeakerNormalising

AGGREGATIONS = ("mean", "std", "p25", "p75")
PENALTIES = (0.2, 2.0, 0.02)
"""Of equal tuning scores, the first wins."""


class LayerFusion(SpeakerNormalising):
    """A ridge model on the speech frames of each layer of a frozen encoder, weighted and calibrated out of fold."""

    name = "layer-fusion"

    model: ModelName = pb.option("openai/whisper-small", "A hub name or a folder.")
    extractor: ExtractorOption = pb.option("transformer", "Any registered extractor. Its parts stand for the layers.")

    def _encoder(self, layers: Any = "all", aggregations: Any = AGGREGATIONS) -> Transformer:
        return Transformer(model=self.model, layers=layers, aggregations=aggregations, frames=("speech",))

    def extractors(self) -> list[pb.Extractor]:
        if self.extractor != Transformer.name:
            return [named_extractor(self.extractor, **options_set(self, "model")), *super().extractors()]
        return [self._encoder(), *super().extractors()]

    def voice_views(self, clips: pb.Clips) -> list[np.ndarray]:
        if self.extractor != Transformer.name:
            return super().voice_views(clips)
        # Later layers trade the voice for the words.
        layers = self._encoder().layer_numbers(clips.runtime)
        early = self._encoder(layers[: len(layers) // 3 + 1], ("mean", "std"))
        return [*super().voice_views(clips), clips.features(early)]

    def _layers(self, clips: pb.Clips) -> Iterator[np.ndarray]:
        if self.extractor != Transformer.name:
            return (values.reshape(len(clips), -1) for _, values in clips.parts(self.extractors()[0]))
        return (clips.features(self._encoder(layer)) for layer in self._encoder().layer_numbers(clips.runtime))

    def fit(self, train: pb.TrainingSet) -> pb.Model:
        finder, targets = self.fit_speaker_finder(train), ridge_targets(train)
        speakers = train.speakers if finder else None

        def ridge(features: np.ndarray, rows: np.ndarray, penalties: Any) -> tuple[np.ndarray, np.ndarray]:
            return fit_ridge(features[rows], targets[rows], balanced(train, rows, "auto")[1], penalties)

        def out_of_fold(features: np.ndarray) -> np.ndarray:
            scaled = _standardise(fit_scaler(features), features, speakers)
            fits = ((split.dev, *ridge(scaled, split.train, PENALTIES)) for split in train.tuning)
            return np.hstack([scaled[dev] @ slopes + offsets for dev, slopes, offsets in fits])

        def refit(features: np.ndarray) -> dict[str, Any]:
            scaler = fit_scaler(features)
            scaled = _standardise(scaler, features, speakers)
            [slopes], [offsets] = ridge(scaled, np.arange(len(train)), [PENALTIES[best]])
            return {"scaler": scaler, "slopes": slopes, "offsets": offsets}

        dev, threads = dev_rows(train), threads_for(len(train))
        dev_weights = balanced(train, dev, "auto")[1]
        with single_blas_thread():
            per_penalty = np.stack([*pb.thread_map(out_of_fold, self._layers(train), threads=threads, ahead=1)], 1)
            stacks = [fit_stack(outputs, targets[dev], dev_weights) for outputs in per_penalty]
            scores = [train.tuning_score(predict_stack(*pair)) for pair in zip(stacks, per_penalty, strict=True)]
            best = train.best(scores)
            models = [*pb.thread_map(refit, self._layers(train), threads=threads, ahead=1)]
        state = {"finder": finder, "layers": models, "stack": stacks[best]}
        figures = _figures(train, per_penalty[best], stacks[best]["mixture"])
        return pb.Model(state, {"penalty": PENALTIES[best]}, scores[best], figures)

    def predict(self, state: Any, clips: pb.Clips) -> np.ndarray:
        speakers = self.find_speakers(state["finder"], clips) if state["finder"] else None
        # In double precision, so that a clip's output does not depend on where in the batch it lies.
        outputs = [
            _standardise(model["scaler"], features, speakers).astype(float) @ model["slopes"] + model["offsets"]
            for model, features in zip(state["layers"], self._layers(clips), strict=True)
        ]
        return predict_stack(state["stack"], np.array(outputs))


def _standardise(scaler: Scaler, features: np.ndarray, speakers: np.ndarray | None) -> np.ndarray:
    return scale(scaler, features) if speakers is None else scale_per_speaker(scaler, features, speakers)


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
