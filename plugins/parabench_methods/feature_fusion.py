"""Gosztolya & Tóth, Combining Acoustic Feature Sets for Detecting Mild Cognitive Impairment."""

from typing import Any

import numpy as np

import parabench as pb
from parabench_methods.features.named import ExtractorOption, named_extractor
from parabench_methods.features.pause import Pause
from parabench_methods.features.transformer import LayerName, ModelName, Transformer
from parabench_methods.learners.examples import Balance, dev_rows, examples_of
from parabench_methods.learners.selection import Select, select
from parabench_methods.learners.svm import Svm, predict_svm
from parabench_methods.pretraining import corpora_seen_by
from parabench_methods.wording import and_list, extractor_words, layer_words

_LAYERS: dict[str, LayerName] = {"conv": "conv", "hidden": "last"}
_CHUNKING = (30.0, 15.0, 10.0)
"""The seconds of a chunk, from one chunk to the next, and of the shortest chunk."""


class FeatureFusion(pb.Method):
    """A linear SVM per feature set and picture, fused by the mean, with forward selection over the sets."""

    name = "feature-fusion"

    sets: pb.CommaList[ExtractorOption] = pb.option(
        ("compare", "pause", "conv", "hidden"), "conv, hidden, or any registered extractor.", min_length=1
    )
    model: ModelName = pb.option("jonatasgrosman/wav2vec2-large-xlsr-53-english", "The encoder of conv and hidden.")
    pause_classifier: str | None = pb.option(
        None, "A frame classifier for filled pauses, in place of the signal measure."
    )
    select: Select = pb.option("forward", "Choose the sets on the tuning splits, or fuse them all.")
    chunks: bool = pb.option(False, "Learn from chunks of 30 s that overlap by half, and fuse them.")
    window: float = pb.option(
        30.0, "The most seconds that the encoder hears at once. 600 gives it whole recordings.", ge=1, le=600
    )
    balance: Balance = pb.option("auto", "auto weights the classes unless the metric is accuracy.")

    def _named_sets(self) -> dict[str, pb.Extractor]:
        named: dict[str, pb.Extractor] = {}
        for given in self.sets:
            name = _name_of(given)
            if name in _LAYERS:
                extractor: pb.Extractor = Transformer(
                    model=self.model, layers=(_LAYERS[name],), normalise=True, window=self.window
                )
            else:
                extractor = named_extractor(given, classifier=self.pause_classifier if name == Pause.name else None)
            if name in named and named[name] != extractor:
                name = f"{name} {len(named) + 1}"
            named[name] = extractor
        return named

    def extractors(self) -> list[pb.Extractor]:
        return list(self._named_sets().values())

    def chunking(self) -> tuple[float, float, float] | None:
        return _CHUNKING if self.chunks else None

    def unused_options(self) -> set[str]:
        names = set(map(_name_of, self.sets))
        unused = set()
        if names.isdisjoint(_LAYERS):
            unused |= {"model", "window"}
        if Pause.name not in names:
            unused.add("pause_classifier")
        if len(self._named_sets()) == 1:
            unused.add("select")
        return unused

    def describe(self) -> str:
        sets = [
            f"{layer_words(_LAYERS[name])} of {self.model}" if name in _LAYERS else extractor_words(extractor)
            for name, extractor in self._named_sets().items()
        ]
        if len(sets) == 1:
            text = f"A linear SVM on {sets[0]}."
        else:
            fusion = "fused by forward selection" if self.select == "forward" else "all averaged"
            text = f"A linear SVM for each of {and_list(sets)}, {fusion}."
        if self.chunks:
            text += " It learns from chunks of 30 s, whose outputs are averaged."
        return text

    def seen_corpora(self) -> tuple[str, ...] | None:
        return corpora_seen_by(self.extractors())

    def _pieces(self, clips: pb.Clips) -> tuple[pb.Clips, np.ndarray]:
        return clips.chunks(*_CHUNKING) if self.chunks else (clips, np.arange(len(clips)))

    def fit(self, train: pb.TrainingSet) -> pb.Model:
        pieces, owners = self._pieces(train)
        features = {name: pieces.features(extractor) for name, extractor in self._named_sets().items()}
        svm = Svm(balance=self.balance)
        groups = _prompt_groups(train, owners)
        examples = {prompt: examples_of(train, owners[rows]) for prompt, rows in groups.items()}
        tuned = {
            prompt: dict(zip(features, svm.tune(examples[prompt], (x[rows] for x in features.values())), strict=True))
            for prompt, rows in groups.items()
        }
        # Where each out-of-fold output belongs among the dev rows of the task's own splits.
        starts = np.cumsum([0] + [len(split.dev) for split in train.tuning])
        places = np.concatenate(
            [
                start + np.searchsorted(split.dev, owners[rows][own.dev])
                for prompt, rows in groups.items()
                for start, split, own in zip(starts, train.tuning, examples[prompt].tuning, strict=False)
            ]
        )
        outputs = {
            name: pb.group_means(places, np.concatenate([tuned[prompt][name].outputs for prompt in groups]))[1]
            for name in features
        }
        chosen = select(train, outputs, self.select, "feature set")
        models = {
            prompt: svm.refit(examples[prompt], [(features[name][rows], tuned[prompt][name]) for name in chosen.names])
            for prompt, rows in groups.items()
        }
        choices: dict[str, Any] = {"sets": "+".join(chosen.names)}
        choices |= {f"C ({name})": " / ".join(f"{tuned[p][name].cost:g}" for p in groups) for name in chosen.names}
        choices["solver"] = next(iter(models.values()))[0]["solver"]
        return pb.Model({"sets": chosen.names, "models": models}, choices, chosen.score, chosen.figures)

    def predict(self, state: Any, clips: pb.Clips) -> np.ndarray:
        pieces, owners = self._pieces(clips)
        prompts = _prompts(clips)[owners]
        # A recording whose picture is unknown goes to every picture's model.
        unknown = ~np.isin(prompts, list(state["models"]))
        places, outputs = [], []
        for number, name in enumerate(state["sets"]):
            features = pieces.features(self._named_sets()[name])
            for prompt, models in state["models"].items():
                if len(rows := np.flatnonzero((prompts == prompt) | unknown)):
                    places.append(owners[rows])
                    outputs.append(predict_svm(models[number], features[rows]))
        return pb.group_means(np.concatenate(places), np.concatenate(outputs))[1]


def _name_of(given: str | pb.Extractor) -> str:
    return given if isinstance(given, str) else given.name


def _prompts(clips: pb.Clips) -> np.ndarray:
    return clips.columns.get(clips.task.prompt_column or "", np.full(len(clips), ""))


def _prompt_groups(train: pb.TrainingSet, owners: np.ndarray) -> dict[str, np.ndarray]:
    """The rows of each prompt; or all rows as one, if some prompt lacks a class to train on or a clip to tune on."""
    prompts = _prompts(train)
    needed = max(len(train.task.classes), 1)
    names = np.unique(prompts).tolist()
    sides = (train.labels[split.train[prompts[split.train] == name]] for name in names for split in train.tuning)
    judged = np.unique(prompts[dev_rows(train)])
    if len(judged) < len(names) or any(len(np.unique(labels)) < needed for labels in sides):
        return {"": np.arange(len(owners))}
    return {name: np.flatnonzero(prompts[owners] == name) for name in names}
