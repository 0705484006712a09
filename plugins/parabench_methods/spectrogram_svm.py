"""Kodali, Kadiri & Alku's spectral baseline for vocal intensity."""

from typing import Any

import numpy as np

import parabench as pb
from parabench_methods.features.named import ExtractorOption
from parabench_methods.features.spectrogram import Input, Spectrogram
from parabench_methods.learners.examples import Balance
from parabench_methods.learners.kernels import Kernel
from parabench_methods.learners.svm import Svm, predict_svm
from parabench_methods.one_extractor import OneExtractorMethod
from parabench_methods.wording import extractor_words

_INPUT_WORDS = {"spectrogram": "a spectrogram", "mel": "a mel spectrogram", "mfcc": "MFCCs"}


class SpectrogramSvm(OneExtractorMethod):
    """The mean and deviation over time of a spectrogram, mels or MFCCs, and an RBF SVM."""

    name = "spectrogram-svm"
    passed_on = ("input", "hop", "trim")

    input: Input = pb.option("spectrogram", "513 bins, 128 mel bands or 39 MFCCs.")
    hop: float = pb.option(20, "Milliseconds between frames.", gt=0)
    trim: bool = pb.option(True, "Remove silence first.")
    kernel: Kernel = pb.option("rbf", "The SVM's kernel.")
    C: float | None = pb.option(None, "The SVM's cost; tuned unless given.", gt=0)
    balance: Balance = pb.option("auto", "auto weights the classes unless the metric is accuracy.")
    extractor: ExtractorOption = pb.option("spectrogram", "Any registered extractor, in place of the spectrogram.")

    def own_extractor(self) -> Spectrogram:
        return Spectrogram(input=self.input, hop=self.hop, trim=self.trim)

    def _svm(self) -> Svm:
        return Svm(self.kernel, self.C, self.balance)

    def describe(self) -> str:
        if not self.uses_own_extractor:
            return f"{self._svm().describe()} on {extractor_words(self.main_extractor())}."
        frames = f"{_INPUT_WORDS[self.input]}, with a frame every {self.hop:g} ms"
        silence = "removed" if self.trim else "kept"
        return f"{self._svm().describe()} on the mean and deviation over time of {frames} and silence {silence}."

    def fit(self, train: pb.TrainingSet) -> pb.Model:
        svm = self._svm()
        features = train.features(self.main_extractor())
        tuned = svm.tune_one(train, features)
        [state] = svm.refit(train, [(features, tuned)])
        return pb.Model(state, {"C": tuned.cost, "solver": state["solver"]}, tuned.reported_score)

    def predict(self, state: Any, clips: pb.Clips) -> np.ndarray:
        return predict_svm(state, clips.features(self.main_extractor()))
