"""Keys change with what changes an output or a result, and with nothing else."""

import importlib.metadata
import importlib.util
import itertools
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import parabench as pb
import parabench_methods
from parabench.contracts.code_hash import code_hash, comparable, library_version
from parabench.contracts.run_key import code_key
from parabench.features.store import FeatureStore
from parabench_methods.features.spectrogram import Spectrogram
from toys import Centroid

PLUGIN = '''
"""Loudness."""
import numpy as np
import pydantic
import soxr
lazy from sklearn.svm import SVC
import parabench as pb
from level_helpers import spread

FLOOR = 1e-6

class Base(pb.Extractor):
    def shift(self):
        return 0

class Level(Base):
    """The level."""
    name = "level"
    gain: float = pb.option(1.0, "A factor.", gt=0)
    power: int = pydantic.Field(2, description="An exponent.")
    """What it is raised to."""

    def extract(self, waveform):
        # A comment.
        return self.gain * spread(soxr.resample(waveform, 2, 1)) + np.log(FLOOR) + self.shift()

class Loud(pb.Method):
    name = "loud"

    def fit(self, train):
        return pb.Model(SVC(C=1))
'''
HELPERS = '''
def spread(values):
    """The deviation."""
    return values.std()
'''
NUMBERS = itertools.count()


@pytest.fixture
def keys(tmp_path, monkeypatch):
    """Gives the key of the plugin's features and that of its method's runs, after these edits."""

    def load(*edits, source=PLUGIN):
        folder = tmp_path / str(next(NUMBERS))
        folder.mkdir()
        files = {"level_plugin": source, "level_helpers": HELPERS}
        for old, new in edits:
            assert any(old in text for text in files.values())
            files = {name: text.replace(old, new) for name, text in files.items()}
        for name in ("level_helpers", "level_plugin"):
            (folder / f"{name}.py").write_text(files[name])
            spec = importlib.util.spec_from_file_location(name, folder / f"{name}.py")
            monkeypatch.setitem(sys.modules, name, module := importlib.util.module_from_spec(spec))
            spec.loader.exec_module(module)
        return FeatureStore([], pb.Runtime()).folder(module.Level()).name, code_key(module.Loud())

    return load


@pytest.fixture
def install(monkeypatch):
    """Makes a library seem to have this version."""
    pretended, version = {}, importlib.metadata.version
    monkeypatch.setattr(importlib.metadata, "version", lambda name: pretended.get(name) or version(name))

    def pretend(package, number):
        pretended[package] = number
        library_version.cache_clear()

    yield pretend
    library_version.cache_clear()


@pytest.mark.parametrize(
    "edit",
    [
        ("Loudness.", "How loud."),
        ('"""The level."""', ""),
        ("A factor.", "A multiplier."),
        ('"A factor."', 'help="A factor."'),
        ("An exponent.", "A power."),
        ("What it is raised to.", "More."),
        ("# A comment.", "\n"),
        ("The deviation.", "The spread."),
        ('name = "level"', "name=('level')"),
    ],
)
def test_prose_and_layout_change_no_key(keys, edit):
    assert keys(edit) == keys()


@pytest.mark.parametrize(
    "edit",
    [("1e-6", "1e-5"), ("option(1.0", "option(2.0"), ("return 0", "return 1"), (".std()", ".var()"), ("2, 1", "3, 1")],
)
def test_code_that_the_extractor_reaches_changes_its_key(keys, edit):
    assert keys(edit)[0] != keys()[0]


def test_the_method_beside_an_extractor_changes_runs_and_keeps_features(keys):
    (features, run), (edited_features, edited_run) = keys(), keys(("C=1", "C=2"))
    assert (edited_features == features, edited_run == run) == (True, False)
    used = ("return 0", "return Loud.name")
    assert keys(used, ("C=1", "C=2"))[0] != keys(used)[0]


@pytest.mark.parametrize(
    ("package", "old", "new", "features_stay", "run_stays"),
    [
        ("pydantic", "2.1.0", "2.1.1", True, True),
        ("click", "8.0.0", "9.0.0", True, True),
        ("scikit-learn", "1.1.0", "1.1.1", True, False),
        ("numpy", "2.1.0", "2.1.1", True, False),
        ("numpy", "2.1.0", "2.2.0", False, False),
        ("soxr", "1.0.0", "1.0.1", False, False),
    ],
)
def test_only_libraries_that_take_part_count(keys, install, package, old, new, features_stay, run_stays):
    install(package, old)
    features, run = keys()
    install(package, new)
    assert (keys()[0] == features, keys()[1] == run) == (features_stay, run_stays)


def test_a_declared_version_stands_for_the_code_of_that_class_alone(keys, install):
    source = PLUGIN.replace("(Base):", '(pb.Extractor):\n    output_version = 1\n    libraries = ("soxr",)')
    features = keys(source=source)[0]
    assert keys(("1e-6", "1e-5"), source=source)[0] == features
    assert keys(("version = 1", "version = 2"), source=source)[0] != features
    inherited = ("    def shift", "    output_version = 1\n    def shift")
    assert keys(inherited, ("1e-6", "1e-5"))[0] != keys(inherited)[0]
    install("soxr", "99.0")
    assert keys(source=source)[0] != features


def test_a_subclass_of_a_built_in_extractor_has_its_own_features():
    class Louder(Spectrogram):
        def frame_blocks(self, waveform):
            return (block + 1 for block in super().frame_blocks(waveform))

    store = FeatureStore([], pb.Runtime())
    assert store.folder(Louder()) != store.folder(Spectrogram())


def test_an_edit_of_parabench_keeps_features_and_gives_new_runs(tmp_path):
    for package in (pb, parabench_methods):
        source = Path(package.__file__).parent
        shutil.copytree(source, tmp_path / source.name)
    script = """
import parabench as pb
from parabench.contracts.code_hash import own_code_hash
from parabench.contracts.run_key import code_key
from parabench.features.store import FeatureStore
from parabench_methods.spectrogram_svm import SpectrogramSvm
for file in ("parabench/cli/cache.py", "parabench/results/scoring.py", "parabench_methods/features/spectrogram.py"):
    with open(file, "a") as text:
        text.write("EDITED = True\\n")
    own_code_hash.cache_clear()
    print(code_key(SpectrogramSvm()))
print(FeatureStore([], pb.Runtime()).folder(pb.find_extractor("spectrogram")))
"""
    *runs, folder = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).splitlines()
    assert runs[0] == code_key(pb.registry().find("method", "spectrogram-svm")())
    assert len(set(runs)) == 3
    assert Path(folder) == FeatureStore([], pb.Runtime()).folder(Spectrogram())


def test_hashes_of_the_first_release_are_not_compared():
    assert comparable(code_hash(Centroid))
    assert not comparable("2" + "0" * 31)
