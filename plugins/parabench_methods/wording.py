"""Phrases from which the methods say what they do with the options in force."""

from collections.abc import Sequence

import parabench as pb


def and_list(words: Sequence[str]) -> str:
    """`a`, `a and b`, or `a, b and c`."""
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last


def layer_words(layer: str | int) -> str:
    named: dict[str | int, str] = {"conv": "the last convolutional layer", "last": "the last layer"}
    return named.get(layer, f"layer {layer}")


def extractor_words(extractor: pb.Extractor) -> str:
    if models := extractor.models():
        return f"the {extractor.name} features of {and_list(models)}"
    return f"the {extractor.name} features"
