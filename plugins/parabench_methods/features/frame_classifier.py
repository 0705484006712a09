"""A pretrained classifier of audio frames, as a detector of one class. Importing this imports torch."""

from dataclasses import replace

import numpy as np
import torch
import transformers

import parabench as pb
from parabench_methods.encoders.devices import TRIAL_SAMPLES, on_device, require_agreement
from parabench_methods.encoders.pretrained import load_preprocessor, load_pretrained

_WINDOW = 30 * pb.SAMPLE_RATE


class FrameClassifier:
    def __init__(self, checkpoint: pb.Checkpoint, class_number: int, runtime: pb.Runtime) -> None:
        self._model = load_pretrained(checkpoint, transformers.AutoModelForAudioFrameClassification)
        self._preprocess = load_preprocessor(checkpoint)
        self._class_number, self._runtime = class_number, replace(runtime, precision="fp32")
        if runtime.on_gpu:
            trial = np.random.default_rng(0).normal(0, 0.1, TRIAL_SAMPLES).astype(np.float32)
            on_cpu = self._classify(trial)
            with on_device(runtime):
                self._model.to(runtime.device)
            require_agreement("a clip's pauses", self._runtime, self._classify(trial), on_cpu)

    def __call__(self, waveform: np.ndarray, hop: int) -> np.ndarray:
        """The class's probability in the middle of each `hop` samples, from equal windows of at most 30 s."""
        start, centres, probabilities = 0, [], []
        for window in np.array_split(waveform, -(-len(waveform) // _WINDOW)):
            probabilities.append(found := self._classify(window))
            centres.append(start + (np.arange(len(found)) + 0.5) * len(window) / len(found))
            start += len(window)
        wanted = np.arange(0, len(waveform), hop) + hop / 2
        return np.interp(wanted, np.concatenate(centres), np.concatenate(probabilities))

    @torch.inference_mode()
    def _classify(self, window: np.ndarray) -> np.ndarray:
        inputs = self._preprocess(window, sampling_rate=pb.SAMPLE_RATE, return_tensors="pt")
        with on_device(self._runtime):
            logits = self._model(**inputs.to(self._model.device)).logits[0]
        independent = logits.shape[1] == 1 or self._model.config.problem_type == "multi_label_classification"
        return (logits.sigmoid() if independent else logits.softmax(1))[:, self._class_number].cpu().numpy()
