"""Published accuracies on AVID, each with its SD over five folds, as He's thesis tabulates them."""

import parabench as pb

_THESIS = "He, Classification of Vocal Intensity Categories using ResNet"
_SPECTRA = (
    "Kodali, Kadiri & Alku, Classification of Vocal Intensity Category from Speech using the Wav2vec2 "
    "and Whisper Embeddings"
)
_FINE_TUNED = (
    "Kodali, Kadiri & Alku, Fine-tuning of Pre-trained Models for Classification of Vocal Intensity "
    "Category from Speech Signals"
)
_OTHER_FOLDS = "The mean of five folds whose speakers are not published."
_CAVEATS = {
    _THESIS: f"{_OTHER_FOLDS} It describes no amplitude normalisation, and chose the epoch on the test folds.",
    _SPECTRA: f"{_OTHER_FOLDS} As tabulated by He.",
    _FINE_TUNED: f"Fine-tuned. {_OTHER_FOLDS} As tabulated by He.",
}


def _figure(source: str, system: str, score: float, sd: float, doubt: str = "") -> pb.Quoted:
    return pb.Quoted(system=system, score=score, sd=sd, source=source, caveat=f"{_CAVEATS[source]} {doubt}".strip())


ASKED = (
    _figure(_SPECTRA, "Spectrogram, SVM", 66.08, 2.77),
    _figure(_SPECTRA, "Mel spectrogram, SVM", 65.41, 2.11),
    _figure(_SPECTRA, "MFCC, SVM", 63.19, 2.63),
    _figure(_FINE_TUNED, "wav2vec2 base, SVM", 68.10, 2.10),
    _figure(_FINE_TUNED, "wav2vec2 large, SVM", 69.90, 2.79),
    _figure(_FINE_TUNED, "HuBERT, SVM", 69.7, 3.40),
    _figure(_FINE_TUNED, "AST, SVM", 68.10, 2.10, "It repeats wav2vec2 base's figure, and may be a copying slip."),
    _figure(_THESIS, "ResNet34", 71.17, 5.72),
    _figure(_THESIS, "ResNet101", 72.17, 2.63),
)
MEASURED = (
    _figure(_SPECTRA, "Spectrogram, SVM", 81.00, 2.36),
    _figure(_SPECTRA, "Mel spectrogram, SVM", 68.65, 4.00),
    _figure(_SPECTRA, "MFCC, SVM", 66.62, 4.8),
    _figure(_FINE_TUNED, "wav2vec2 base, SVM", 78.98, 4.63),
    _figure(_FINE_TUNED, "wav2vec2 large, SVM", 79.71, 4.76),
    _figure(_FINE_TUNED, "HuBERT, SVM", 81.27, 3.82),
    _figure(_FINE_TUNED, "AST, SVM", 77.98, 3.24),
)
ENERGY = (_figure(_THESIS, "ResNet34", 78.20, 2.40), _figure(_THESIS, "ResNet101", 78.13, 3.75))
