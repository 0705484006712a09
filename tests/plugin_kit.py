"""What the tests of plugins, saved models and the docs share."""

import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import parabench as pb

DOCS = Path(__file__).parents[1] / "docs"

EXTRACTOR = """
import numpy as np
import parabench as pb

class Level(pb.Extractor):
    "Loudness and brightness."
    name = "level"
    gain: float = pb.option(1.0, "A factor.")

    def extract(self, waveform):
        return 1 * self.gain * np.array([waveform.std(), np.diff(waveform).std() / (waveform.std() + 1e-6)])
"""


@contextmanager
def own_registry():
    """What is installed or loaded inside is forgotten afterwards."""
    pb.registry.cache_clear()
    try:
        yield
    finally:
        pb.registry.cache_clear()
        for name in [name for name in sys.modules if name.endswith("_plugin")]:
            del sys.modules[name]


def install(target, *packages):
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"]
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", *offline, "--target", target, *packages], check=True)


def built_in(kind):
    registry = pb.Registry()
    registry.load_installed()
    return sorted(name for name, entry in registry.entries[kind].items() if entry.built_in)


def small_options(kind, name, encoder):
    """Options that make a built-in quick, and need no download."""
    fields = pb.registry().find(kind, name).model_fields
    network = {"pretrained": False, "width": 4, "size": 32, "epochs": 1} if "width" in fields else {}
    return network | ({"model": str(encoder)} if "model" in fields else {})


def code_blocks(page):
    """(language, file name or "", code) of each fenced block. A file's block starts with a comment that names it."""
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", (DOCS / page).read_text("utf-8"), re.DOTALL | re.MULTILINE)
    return [(language, "".join(re.findall(r"\A# (\S+\.\w+)\n", code)), code) for language, code in blocks]
