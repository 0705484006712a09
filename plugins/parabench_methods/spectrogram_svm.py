"""Kodali, Kadiri & Alku's spectral baseline for vocal intensity."""

from typing import Any

import numpy as np

import parabench as pb
from parabench_methods.features.named import ExtractorOption, named_extractor, options_set
from parabench_methods.features.spectrogram import Input, Spectrogram
from parabench_methods.learners.examples import Balance
from parabench_methods.learners.svm import Kernel, Svm, predict_svm


class SpectrogramSvm(pb.Method):
    """The mean and deviation over time of a spectrogram, mels or MFCCs, and an RBF SVM."""

    name = "spectrogram-svm"

    input: Input = pb.option("spectrogram", "513 bins, 128 mel bands or 39 MFCCs.")
    hop: float = pb.option(20, "Milliseconds between frames.", gt=0)
    trim: bool = pb.option(True, "Remove silence first.")
    kernel: Kernel = pb.option("rbf", "The SVM's kernel.")
    C: float | None = pb.option(None, "The SVM's cost; tuned unless given.", gt=0)
    balance: Balance = pb.option("auto", "auto weights the classes unless the metric is accuracy.")
    extractor: ExtractorOption = pb.option("spectrogram", "Any registered extractor, in place of the spectrogram.")

    def extractors(self) -> list[pb.Extractor]:
        if self.extractor == Spectrogram.name:
            return [Spectrogram(input=self.input, hop=self.hop, trim=self.trim)]
        return [named_extractor(self.extractor, **options_set(self, "input", "hop", "trim"))]

    def fit(self, train: pb.TrainingSet) -> pb.Model:
        svm, features = Svm(self.kernel, self.C, self.balance), train.features(*self.extractors())
        tuned = svm.tune_one(train, features)
        [state] = svm.refit(train, [(features, tuned)])
        return pb.Model(state, {"C": tuned.cost, "solver": state["solver"]}, tuned.reported_score)

    def predict(self, state: Any, clips: pb.Clips) -> np.ndarray:
        return predict_svm(state, clips.features(*self.extractors()))
