"""`parabench list`."""

import json
import types
import typing
from typing import Any

import click

from parabench.cli import options
from parabench.contracts.metrics import Metric
from parabench.contracts.options import option_words
from parabench.plugins.registry import Entry, registry
from parabench.util.errors import unknown_name
from parabench.util.terminal import console, print_table
lazy from parabench.corpus.task_lookup import task_path
lazy from parabench.readers.table_task import TableTask

KINDS = ("task", "method", "extractor", "metric")


@click.command("list")
@click.argument("name", required=False)
@options.json_option
def list_command(name: str | None, as_json: bool) -> None:
    """List the tasks, methods, extractors and metrics, or the options of NAME."""
    catalogue = {
        f"{kind}s": [describe(entry) for key, entry in sorted(registry().entries[kind].items()) if name in (None, key)]
        for kind in KINDS
    }
    if name and (table := describe_table(name)):
        catalogue["tasks"].append(table)
    if name and not any(catalogue.values()):
        raise unknown_name("name", name, [key for kind in KINDS for key in registry().entries[kind]])
    commands = [
        {"name": key, "description": entry.provided.get_short_help_str(80), "package": entry.package}
        for key, entry in sorted(registry().entries["command"].items())
        if not (entry.built_in or name)
    ]
    if as_json:
        listed = {**catalogue, "commands": commands, "problems": registry().problems}
        click.echo(json.dumps(listed, indent=2, default=repr))
    elif name:
        for entries in catalogue.values():
            for entry in entries:
                print_options(entry)
    else:
        for kind, entries in {**catalogue, "commands": commands}.items():
            if rows := [(entry["name"], entry["description"], entry["package"]) for entry in entries]:
                print_table([kind.capitalize(), "", "From"], rows)
        console().print(
            "`parabench list NAME` shows the options of each, and `parabench list table` those of your own table.",
            style="dim",
        )


def describe(entry: Entry) -> dict[str, Any]:
    component = entry.provided
    described = {"name": component.name, "description": component.description(), "package": entry.package}
    if issubclass(component, Metric):
        facts = {"classification": component.classification, "higher_is_better": component.higher_is_better}
        return described | facts | {"options": {}}
    if card := getattr(component, "card", None):
        described |= card.model_dump(include={"metric", "classes", "protocol", "synthetic", "licence", "obtain"})
    described["options"] = {
        key: {
            "type": _type_name(field.annotation),
            "required": field.is_required(),
            "default": None if field.is_required() else field.get_default(call_default_factory=True),
            "help": field.description or "",
        }
        for key, field in component.model_fields.items()
        if key != "corpus_file"
    }
    return described


def describe_table(name: str) -> dict[str, Any] | None:
    """The description of a task made from the user's own table, if `name` is one or the word for one."""
    if name != TableTask.name and not task_path(name):
        return None
    # Its metric depends on the table.
    return describe(Entry(TableTask, "parabench")) | {"metric": None}


def _type_name(annotation: Any) -> str:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is typing.Literal:
        return " | ".join(map(str, arguments))
    if origin in (typing.Union, types.UnionType):
        return " | ".join(_type_name(each) for each in arguments if each is not types.NoneType)
    if origin is dict:
        return "OLD:NEW,..."
    if origin is tuple:
        return f"comma list of {_type_name(arguments[0])}"
    if origin is typing.Annotated:
        return _type_name(arguments[0])
    names = {str: "text", int: "integer", float: "number", bool: "true | false"}
    return names.get(annotation) or getattr(annotation, "__name__", str(annotation)).lower()


def print_options(entry: dict[str, Any]) -> None:
    output = console()
    output.print(entry["name"], style="bold")
    output.print(entry["description"])
    for key in ("metric", "classes", "protocol", "licence", "obtain"):
        if value := entry.get(key):
            output.print(f"{key.capitalize()}: {value if isinstance(value, str) else ', '.join(value)}")
    output.print()
    if entry["options"]:
        print_table(["Option", ""], [(key, "\n".join(option_help(about))) for key, about in entry["options"].items()])


def option_help(about: dict[str, Any]) -> list[str]:
    """The help text of an option that `describe` gave, then its type and default."""
    return [*filter(None, [about["help"]]), f"{about['type']}; {_default(about)}"]


def _default(about: dict[str, Any]) -> str:
    if about["required"]:
        return "required"
    if about["default"] in (None, (), "", {}):
        return "optional"
    [word] = option_words({"default": about["default"]})
    return word.replace("=", " ", 1)
