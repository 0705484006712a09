"""A pretrained classifier of audio frames, as a detector of one class. Importing this imports torch."""

import numpy as np
import torch
import transformers

import parabench as pb
from parabench_methods.encoders.pretrained import load_preprocessor, load_pretrained

_WINDOW = 30 * pb.SAMPLE_RATE


class FrameClassifier:
    def __init__(self, checkpoint: pb.Checkpoint, class_number: int, device: str) -> None:
        self._model = load_pretrained(checkpoint, transformers.AutoModelForAudioFrameClassification).to(device)
        self._preprocess = load_preprocessor(checkpoint)
        self._class_number = class_number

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
        logits = self._model(**inputs.to(self._model.device)).logits[0]
        independent = logits.shape[1] == 1 or self._model.config.problem_type == "multi_label_classification"
        return (logits.sigmoid() if independent else logits.softmax(1))[:, self._class_number].cpu().numpy()
