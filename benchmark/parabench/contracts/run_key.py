"""What a run's id must cover of the code."""

from collections.abc import Callable

from parabench.compute.versions import versions
from parabench.contracts.code_hash import code_hash, library_version, own_code_hash
from parabench.contracts.identity import identity
from parabench.contracts.method import Method
from parabench.util.files import digest


def code_key(method: Method | None, *more: type | Callable) -> str:
    """Changes with the method and its extractors, with the learning and scoring code, and with their libraries.

    `more` are other classes or functions of plugins that take part, such as the metric.
    """
    extractors = method.extractors() if method else []
    return digest(
        [identity(component) for component in (method, *extractors) if component],
        [library_version(name) for extractor in extractors for name in extractor.libraries],
        [code_hash(code) for code in more],
        own_code_hash(),
        versions(),
    )
