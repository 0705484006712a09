"""Extractors that a method's option names."""

from typing import Annotated, Any

from pydantic import BeforeValidator

import parabench as pb


def _instance(given: Any) -> Any:
    return given() if isinstance(given, type) else given


ExtractorOption = Annotated[str | pb.Extractor, BeforeValidator(_instance)]
"""A name, `name:key=value`, or from Python an extractor itself."""


def named_extractor(given: str | pb.Extractor, **offered: Any) -> pb.Extractor:
    """The extractor, with those of the offered options that it has and was not given. None offers nothing."""
    extractor = pb.find_extractor(given)
    known = type(extractor).model_fields
    return extractor.with_defaults({key: value for key, value in offered.items() if key in known and value is not None})


def options_set(method: pb.Method, *names: str) -> dict[str, Any]:
    """Those of these options that the user set. A method's defaults must not override an outside extractor's."""
    return {key: value for key, value in method.chosen_options().items() if key in names}
