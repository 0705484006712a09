"""OpenVINO, without its telemetry. Import it from here and from nowhere else."""

import sys

# Its model converter reports to Intel as soon as it is imported, and is the only part that does.
# `import openvino` goes on without a converter that cannot be found.
_CONVERTER = "openvino.tools.ovc"
_is_hidden = _CONVERTER not in sys.modules
if _is_hidden:
    sys.modules[_CONVERTER] = None  # type: ignore[assignment]
try:
    import openvino
    from openvino import opset15 as ops
finally:
    if _is_hidden:
        del sys.modules[_CONVERTER]

__all__ = ["openvino", "ops"]
