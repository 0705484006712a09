from functools import partial

import jinja2
import pytest


@pytest.fixture(scope="session")
def compiled_templates(tmp_path_factory):
    return jinja2.FileSystemBytecodeCache(tmp_path_factory.mktemp("templates"))


@pytest.fixture(autouse=True)
def _compile_templates_once(compiled_templates, monkeypatch):
    """Compiling them is most of the time that a small site takes."""
    monkeypatch.setattr(jinja2, "Environment", partial(jinja2.Environment, bytecode_cache=compiled_templates))
