"""The built-in methods and extractors. Heavy libraries load on first use, so listing stays quick."""

import parabench as pb
from parabench_methods.chance import Chance


@pb.hookimpl
def parabench_methods() -> list[type[pb.Method]]:
    return [
        Chance,
    ]


@pb.hookimpl
def parabench_extractors() -> list[type[pb.Extractor]]:
    return []
