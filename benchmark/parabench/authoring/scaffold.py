"""Write a new plugin package that runs as it is."""

import re
from importlib.resources import files
from pathlib import Path
from string import Template

from parabench.authoring.sample_sounds import write_hums
from parabench.plugins.registry import registry
from parabench.util.errors import ParabenchError


def new_plugin(name: str, kind: str, parent: Path) -> Path:
    """Write the package into a new folder `parent/name`, and return its source file."""
    if not re.fullmatch(r"[a-z][a-z0-9]*([-_][a-z0-9]+)*", name):
        raise ParabenchError(f"'{name}' cannot name a plugin. Use lower-case letters, digits and hyphens: my-{kind}")
    if taken := registry().entries[kind].get(name):
        raise ParabenchError(f"The {kind} '{name}' already comes from {taken.package}. Choose another name.")
    folder, module = parent / name, f"{name.replace('-', '_')}_plugin"
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise ParabenchError(f"{folder} exists already. Choose another name, or another --out.")
    class_name = "".join(word.capitalize() for word in re.split("[-_]", name)) + kind.capitalize()
    fields = {"name": name, "kind": kind, "module": module, "class_name": class_name}
    source = folder / module / "__init__.py"
    targets = {
        "pyproject": folder / "pyproject.toml",
        "readme": folder / "README.md",
        "test": folder / "tests" / f"test_{module}.py",
        kind: source,
    }
    for template, path in targets.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        text = (files("parabench.authoring") / "templates" / f"{template}.txt").read_text("utf-8")
        path.write_text(Template(text).substitute(fields), "utf-8")
    if kind == "task":
        write_hums(source.parent / "sample")
    return source
