"""The option `where`: a condition on a table's columns. It is parsed here, and never run as Python."""

import operator
import re
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from parabench.contracts.clip import Note
from parabench.readers.table_labels import folded
from parabench.readers.tables import MISSING_MARKS, Table, as_number
from parabench.util.errors import ParabenchError, examples

_TOKEN = re.compile(
    r"""'(?P<single>[^']*)'|"(?P<double>[^"]*)"|`(?P<back>[^`]*)`|[\u2018“„](?P<curly>[^’”“]*)[’”“]"""
    r"""|(?P<bare>[=!<>]=|<>|&&|\|\||[^\s=!<>()\[\]{},'"`&|]+|\S)"""
)
_SYNONYMS = {"=": "==", "<>": "!=", "&": "and", "&&": "and", "|": "or", "||": "or", "!": "not"}
_BRACKETS = {"(": ")", "[": "]", "{": "}"}
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False, "": False}
_DEEPEST = 50
_HELP = "Write it like: age >= 18 and sex == 'F' and emotion not in ('calm', 'bored')."


class _Word(NamedTuple):
    text: str
    quoted: bool


def rows_where(table: Table, condition: str) -> tuple[list[int], list[Note]]:
    """The rows that meet the condition, and notes on what was kept and on values that no row has."""
    reader = _Condition(table, condition)
    rows = np.flatnonzero(reader.whole()).tolist()
    if not rows:
        raise ParabenchError(f"No clip meets where={condition}. {' '.join(reader.absent)}".strip())
    notes = [Note(text=f"The option where keeps {len(rows)} of {len(table.rows)} clips.", names=(condition,))]
    if reader.absent:
        notes.append(Note(text="The option where names a value that no clip has.", names=tuple(reader.absent)))
    return rows, notes


class _Condition:
    """Reads a condition from left to right. Each part gives a mask of the rows."""

    def __init__(self, table: Table, text: str) -> None:
        self.table, self.text = table, text
        self.words = deque(_Word(found[found.lastgroup or 0], not found["bare"]) for found in _TOKEN.finditer(text))
        self.absent: list[str] = []

    def whole(self) -> np.ndarray:
        mask = self._either(0)
        if self.words:
            raise self._expected("'and' or 'or'")
        return mask

    def _either(self, depth: int) -> np.ndarray:
        mask = self._both(depth)
        while self._take("or"):
            mask = mask | self._both(depth)
        return mask

    def _both(self, depth: int) -> np.ndarray:
        mask = self._part(depth)
        while self._take("and"):
            mask = mask & self._part(depth)
        return mask

    def _part(self, depth: int) -> np.ndarray:
        if depth > _DEEPEST:
            raise ParabenchError(f"The option where is nested past the limit of {_DEEPEST} levels.")
        if self._take("not"):
            return ~self._part(depth + 1)
        if self._take("("):
            mask = self._either(depth + 1)
            self._require(")")
            return mask
        return self._comparison(self._word("a column").text)

    def _comparison(self, column: str) -> np.ndarray:
        cells = self.table.texts(column, f"The option where names it. {_HELP}")
        sign = self._take("==", "!=", "in", "not", *_ORDERS)
        if sign is None:
            return self._is_true(column, cells)
        if sign in _ORDERS:
            return self._ordered(column, cells, _ORDERS[sign], self._word("a value"))
        if sign == "not":
            self._require("in")
        values = self._values() if sign in ("in", "not") else [self._word("a value")]
        mask = self._among(column, cells, values)
        return ~mask if sign in ("!=", "not") else mask

    def _is_true(self, column: str, cells: list[str]) -> np.ndarray:
        if not all(cell.lower() in _TRUTH for cell in set(cells)):
            raise self._expected(f"a comparison after '{column}'")
        return _each(cells, lambda cell: _TRUTH[cell.lower()])

    def _among(self, column: str, cells: list[str], values: list[_Word]) -> np.ndarray:
        """Text matches in any letter case, and a number without quotes however it is written."""
        keys = {cell: {folded(cell), as_number(cell)} - {None} for cell in set(cells)}
        present, wanted = set().union(*keys.values()), set()
        for value in values:
            number = None if value.quoted else as_number(value.text)
            key = folded(value.text) if number is None else number
            wanted.add(key)
            if key not in present and value.text:
                self.absent.append(f"'{column}' is never {value.text}, but {examples(cells)}.")
        return _each(cells, lambda cell: not wanted.isdisjoint(keys[cell]))

    def _ordered(self, column: str, cells: list[str], holds: Callable[..., bool], value: _Word) -> np.ndarray:
        """Numbers by size, and text such as a date by the alphabet. An empty cell meets neither."""
        bound = as_number(value.text)
        numeric = all(as_number(cell) is not None for cell in set(cells) if cell.lower() not in MISSING_MARKS)
        if not numeric and (value.quoted or bound is None):
            return _each(cells, lambda cell: bool(cell) and holds(cell, value.text))
        if bound is None:
            raise ParabenchError(f"where={self.text} compares the numbers in '{column}' with '{value.text}'.")
        numbers = self.table.numbers(column, "The option where compares it with one.", gaps=True)
        return np.array([number is not None and holds(number, bound) for number in numbers])

    def _values(self) -> list[_Word]:
        closing = _BRACKETS[self._require(*_BRACKETS)]
        values = [self._word("a value")]
        while not self._take(closing):
            self._require(",")
            if self._take(closing):
                break
            values.append(self._word("a value"))
        return values

    def _take(self, *signs: str) -> str | None:
        """Remove and return the next word if it is one of these signs."""
        if not self.words or self.words[0].quoted:
            return None
        sign = _SYNONYMS.get(self.words[0].text, self.words[0].text.lower())
        if sign not in signs:
            return None
        self.words.popleft()
        return sign

    def _require(self, *signs: str) -> str:
        if sign := self._take(*signs):
            return sign
        raise self._expected(f"'{signs[0]}'")

    def _word(self, what: str) -> _Word:
        if not self.words or not (self.words[0].quoted or re.search(r"[\w?-]", self.words[0].text)):
            raise self._expected(what)
        return self.words.popleft()

    def _expected(self, what: str) -> ParabenchError:
        place = f"in place of {self.words[0].text}" if self.words else "at its end"
        return ParabenchError(f"where={self.text} needs {what} {place}. {_HELP}")


def _each(cells: list[str], meets: Callable[[str], bool]) -> np.ndarray:
    verdicts = {cell: meets(cell) for cell in set(cells)}
    return np.array([verdicts[cell] for cell in cells])
