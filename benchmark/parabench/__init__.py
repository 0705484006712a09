"""A benchmark suite for computational paralinguistics. The public names are in `__init__.pyi`."""

import lazy_loader

# Names load on first use, so that `parabench --help` does not pay for what it never calls.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
