"""Extractors that an option names."""

from typing import Any

import parabench as pb


def named_extractor(name: str, **offered: Any) -> pb.Extractor:
    """The registered extractor, given those of the offered options that it has. None keeps its default."""
    kind = pb.registry().extractor(name)
    return kind(**{key: value for key, value in offered.items() if key in kind.model_fields and value is not None})
