"""Find room beside the points of a plot for their labels."""

from collections.abc import Sequence
from itertools import product

_WIDTHS = (230, 300, 400, 550, 800, 1100)
"""In pixels. A plot stretches with the page, and its labels must stay apart at each of these."""
_HEIGHT = 272
_DOT_RADIUS = 4
_CHARACTER_WIDTH = 7
_LINE_HEIGHT = 13
_DIRECTIONS = ((-1, -1), (0, -1), (-1, 0), (1, 0), (1, -1), (0, 1), (1, 1), (-1, 1))
_MOST_LABELS = 30

type Point = tuple[float, float]
type Box = tuple[float, float, float, float]
"""The middle's x and y, then half the width and half the height."""


def label_offsets(points: Sequence[Point], labels: Sequence[str]) -> list[Point | None]:
    """For points in percent, the pixels from each to its label's middle, or None if there is no room.

    Earlier points get the first choice.
    """
    taken = {width: [_box(point, width, (0, 0), _DOT_RADIUS, _DOT_RADIUS) for point in points] for width in _WIDTHS}
    offsets: list[Point | None] = [None] * len(points)
    for index, (point, label) in enumerate(zip(points[:_MOST_LABELS], labels, strict=False)):
        half_width, half_height = len(label) * _CHARACTER_WIDTH / 2 + 1, _LINE_HEIGHT / 2
        for across, down in _DIRECTIONS:
            offset = (across * (half_width + _DOT_RADIUS + 1), down * (half_height + _DOT_RADIUS + 1))
            boxes = {width: _box(point, width, offset, half_width, half_height) for width in _WIDTHS}
            pairs = (pair for width, box in boxes.items() for pair in product([box], taken[width]))
            if not any(_overlap(*pair) for pair in pairs):
                offsets[index] = offset
                for width, box in boxes.items():
                    taken[width].append(box)
                break
    return offsets


def _box(point: Point, width: int, offset: Point, half_width: float, half_height: float) -> Box:
    return point[0] * width / 100 + offset[0], point[1] * _HEIGHT / 100 + offset[1], half_width, half_height


def _overlap(first: Box, second: Box) -> bool:
    return abs(first[0] - second[0]) < first[2] + second[2] and abs(first[1] - second[1]) < first[3] + second[3]
