"""A pretrained classifier of audio frames, as a detector of one class. Importing this imports torch."""

import numpy as np
import torch
import transformers
from safetensors import SafetensorError

import parabench as pb

_WINDOW = 30 * pb.SAMPLE_RATE


class FrameClassifier:
    def __init__(self, checkpoint: pb.Checkpoint, class_number: int, device: str) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        source, revision = checkpoint.source, None if checkpoint.local else checkpoint.revision
        try:
            model, report = transformers.AutoModelForAudioFrameClassification.from_pretrained(
                source, revision=revision, dtype=torch.float32, output_loading_info=True, trust_remote_code=False
            )
            self._preprocess = transformers.AutoFeatureExtractor.from_pretrained(
                source, revision=revision, trust_remote_code=False
            )
        except (OSError, RuntimeError, ValueError, SafetensorError) as error:
            reason = str(error).strip().splitlines()[0]
            raise pb.ParabenchError(f"Cannot load {source} as a classifier of audio frames: {reason}") from None
        if untrained := sorted(key for key in report["missing_keys"] if not key.endswith("masked_spec_embed")):
            raise pb.ParabenchError(f"{source} is no trained frame classifier. It lacks:{pb.listing(untrained)}")
        if self._preprocess.sampling_rate != pb.SAMPLE_RATE:
            raise pb.ParabenchError(f"The frame classifier {source} does not take 16 kHz audio.")
        self._model, self._class_number = model.to(device), class_number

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
