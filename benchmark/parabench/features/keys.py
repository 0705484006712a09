"""What, besides the audio and the extractor's code, names a folder of the cache."""

from parabench.compute.runtime import Runtime
from parabench.contracts.code_hash import library_version
from parabench.contracts.extractor import Extractor, FrameExtractor
from parabench.contracts.identity import nested_identities
from parabench.util.errors import ParabenchError

CORE_VERSION = 1
"""Raise it when decoding, resampling or aggregation gives other values. tests/features/test_known_outputs.py checks."""


def key_settings(extractor: Extractor, runtime: Runtime, *, frames: bool = False) -> dict[str, object]:
    """All that changes the extractor's features, or its frames, as JSON values."""

    def refuse(value: object) -> None:
        raise ParabenchError(
            f"An option of {extractor.name} is a {type(value).__name__}, which cannot enter the cache's key. "
            "Give numbers, text or lists, and build the object from them."
        )

    settings: dict[str, object] = {
        "core": CORE_VERSION,
        "extractor": extractor.name,
        "options": extractor.model_dump(mode="json", exclude=set(extractor.selectors), fallback=refuse),
        "revisions": [runtime.checkpoint(name).revision for name in extractor.models()],
        "libraries": [library_version(name) for name in extractor.libraries],
    }
    if nested := nested_identities(extractor):
        settings["nested"] = nested
    if frames:
        if not extractor.gives_frames:
            raise ParabenchError(f"The extractor {extractor.name} gives one vector per clip, and no frames.")
        settings["frames"] = extractor.frames_name(runtime)
    if _sees_runtime(type(extractor), frames):
        settings |= {"precision": runtime.precision, "gpu": runtime.on_gpu}
    return settings


def _sees_runtime(kind: type[Extractor], frames: bool) -> bool:
    if frames:
        return kind.extract_frames is not FrameExtractor.extract_frames
    return kind.extract_all is not Extractor.extract_all
