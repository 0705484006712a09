"""Keep the folders of the author's machine out of published text."""

import re
import shlex
from collections.abc import Mapping
from itertools import pairwise
from pathlib import PureWindowsPath
from typing import Any

import parabench as pb

WITHHELD_PATH = "[local path]"

_START = r"""
    (?: file://
      | ~[\w.-]*[/\\](?=[^\s\d/])      # a home folder
      | [A-Za-z]:[/\\](?=[\w.])        # a Windows drive
      | \\\\(?=[\w.-]+\\)              # a Windows share
      | /(?=[\w.-]+/[\w.])             # a root with two names below it,
         (?=(?:[\w.-]+/)*[\w.-]{3})    # of which one is too long for the sounds in /i/ or /pa/ta/ka/
    )"""
_WEB_ADDRESS_OR_PATH = re.compile(
    rf"""
    (?P<address> \b(?!file:)[a-z][a-z0-9+.-]{{1,20}}://\S+ )
    | (?<![\w/\\.~)\]-]) {_START}
      [^\s'",;()]*
      (?: [ ][^\s'",;()/\\:=]+[/\\][^\s'",;()]* )*    # after a space in a folder's name, the path goes on
    """,
    re.VERBOSE,
)
# In an option's value a path runs to the next separator, so even its first folder may have a space in its name.
_PATH_IN_OPTION = re.compile(rf"(?:^|(?<=[=:,])) (?:{_START} | /(?=[^/:,]{{3,}}/\w)) (?:[^:,]|:(?=[/\\]))*", re.VERBOSE)


class PathRemover:
    """Knows the paths that one run was given.

    Each becomes `./NAME`, so that the command can still be run beside a copy. A model's folder gets its
    hash too, so that two folders of one name stay two entries. Any other path in a text is withheld.
    """

    def __init__(self, run: pb.Provenance) -> None:
        words = [word for flag, word in pairwise(shlex.split(run.command)) if flag != "--description"]
        values = [*_texts([run.options, run.task_options]), *words]
        paths = {path for value in values for path in _PATH_IN_OPTION.findall(value)}
        paths |= set(filter(_PATH_IN_OPTION.match, run.models))
        # The longest first, since one path may begin with another.
        self._short_names = {
            re.compile(rf"(?<![\w/.]){re.escape(path)}(?![\w/\\-]|\.\w)"): _short_name(path, run.models)
            for path in sorted(paths, key=len, reverse=True)
        }

    def __call__(self, value: Any) -> Any:
        """Text, or JSON values that hold text, without local paths."""
        match value:
            case str():
                for path, short_name in self._short_names.items():
                    value = path.sub(short_name, value)
                return _WEB_ADDRESS_OR_PATH.sub(lambda found: found["address"] or WITHHELD_PATH, value)
            case dict():
                return {self(key): self(item) for key, item in value.items()}
            case list() | tuple():
                return type(value)(map(self, value))
        return value

    def command(self, command: str) -> str:
        words = shlex.split(command)
        cleaned = self(words)
        return command if cleaned == words else shlex.join(cleaned)


def _short_name(path: str, revisions: Mapping[str, str]) -> str:
    name = pb.file_name(PureWindowsPath(path).name)
    if path in revisions:
        return f"./{name}-{pb.file_name(revisions[path][:8])}"
    return f"./{name}"


def _texts(value: Any) -> list[str]:
    match value:
        case str():
            return [value]
        case dict():
            return _texts(list(value.values()))
        case list():
            return [text for item in value for text in _texts(item)]
    return []
