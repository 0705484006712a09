import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _own_folders(tmp_path, monkeypatch):
    """Each test starts with an empty cache, data root and working folder."""
    monkeypatch.setenv("PARABENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PARABENCH_DATA", str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def corpora(request):
    """The folder of real audio, with emodb/, ravdess/, speechocean762/, als/ and cough/."""
    folder = os.environ.get("PARABENCH_TEST_CORPORA")
    if folder and (root := request.config.invocation_params.dir / Path(folder)).is_dir():
        return root.resolve()
    if os.environ.get("CI"):
        pytest.fail("CI needs real audio: set PARABENCH_TEST_CORPORA")
    pytest.skip("set PARABENCH_TEST_CORPORA to run the tests on real audio")


@pytest.fixture
def cli():
    """Runs `parabench ARGS...` in this process. A traceback fails the test."""
    from parabench.cli import main

    return lambda *args: CliRunner().invoke(main, [str(arg) for arg in args], catch_exceptions=False)
