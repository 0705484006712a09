"""Published figures for the tasks' cards."""

from collections.abc import Mapping
from typing import Literal

import parabench as pb

VETRAB = "Vetráb & Gosztolya, Aggregation Strategies of Wav2vec 2.0 Embeddings for Computational Paralinguistic Tasks"
SECOND_HAND = "Quoted at second hand."
UNCHECKED = "Quoted at second hand, and not checked against the paper."


def quoted(
    source: str, caveat: str, scores: Mapping[str, float], unit: Literal["clip", "speaker"] | None = None
) -> tuple[pb.Quoted, ...]:
    return tuple(
        pb.Quoted(system=name, score=score, source=source, caveat=caveat, unit=unit) for name, score in scores.items()
    )


def aggregations(caveat: str, scores: Mapping[str, float]) -> tuple[pb.Quoted, ...]:
    """Test scores of the paper behind `aggregation-svm`, by aggregation."""
    systems = {f"XLSR-53 convolutional layer, {name}, SVM": score for name, score in scores.items()}
    return quoted(VETRAB, caveat, systems)
