"""Mel spectrogram + RBF SVM with librosa and scikit-learn alone: `plain_spectrogram.py TABLE C` prints the UAR."""

import sys
from pathlib import Path

import librosa
import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC


def log_mel(waveform: np.ndarray) -> np.ndarray:
    power = librosa.feature.melspectrogram(
        y=waveform, sr=16_000, n_fft=1024, hop_length=320, win_length=400, window="hamming", n_mels=128, htk=True
    )
    return librosa.power_to_db(power, top_db=None)


def features(path: Path) -> np.ndarray:
    waveform = librosa.util.normalize(librosa.load(path, sr=16_000)[0])
    sounds = librosa.effects.split(waveform, top_db=40, frame_length=320, hop_length=320)
    mel = log_mel(np.concatenate([waveform[start:end] for start, end in sounds]))
    return np.concatenate([mel.mean(axis=1), mel.std(axis=1)])


if __name__ == "__main__":
    table = pd.read_csv(sys.argv[1])
    vectors = np.array([features(Path(sys.argv[1]).parent / name) for name in table["file"]])
    labels = table["effort"].to_numpy(str)
    svm = make_pipeline(StandardScaler(), SVC(C=float(sys.argv[2]), class_weight="balanced"))
    predicted = cross_val_predict(svm, vectors, labels, cv=PredefinedSplit(table["fold"]))
    print(100 * balanced_accuracy_score(labels, predicted))
