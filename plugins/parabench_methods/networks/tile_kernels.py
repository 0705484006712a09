"""Compiled loops between channels-last images and their transformed 6 × 6 tiles.

In torch's own operators these take most of the time that Winograd's convolution saves.
An array is float32, or bfloat16 given as its uint16 bits. Sums are always in float32.
"""

from typing import Any

import numba
import numpy as np

_LANES = 64
"""The channels that are taken at once. Loops of a fixed length compile to plain vector instructions."""
_ROW, _TILE = 6 * _LANES, 36 * _LANES

_on_all_threads = numba.njit(cache=True, parallel=True)
# Counting references to the arrays would cost more than these short loops do.
_inner_loop = numba.njit(fastmath={"contract"}, _nrt=False, forceinline=True)


@_on_all_threads
def to_tiles(images: np.ndarray, matrix: np.ndarray, margin: int, tiles: np.ndarray) -> None:
    """Fill (36, images, down, across, channels) `tiles`, each with `matrix @ patch @ matrix.T`.

    Patches lie 4 pixels apart, and the first starts `margin` pixels outside the image.
    """
    for number in numba.prange(len(images)):
        _image_to_tiles(images[number], matrix, margin, tiles, number, _aligned(_TILE))


@_on_all_threads
def from_tiles(tiles: np.ndarray, matrix: np.ndarray, margin: int, images: np.ndarray) -> None:
    """Fill `images` with the patches `matrix @ tile @ matrix.T`, added where they overlap."""
    for number in numba.prange(len(images)):
        sums = _aligned(images[0].size).reshape(images.shape[1:])
        _image_from_tiles(images[number], matrix, margin, tiles, number, _aligned(_TILE), sums)


@numba.njit
def _aligned(size: int) -> np.ndarray:
    """Empty floats that start on a cache line, so that no vector straddles two."""
    spare = np.empty(size + 16, np.float32)
    skipped = (64 - np.int64(spare.ctypes.data) % 64) // 4
    return spare[skipped : skipped + size]


@_inner_loop
def _image_to_tiles(
    image: np.ndarray, matrix: np.ndarray, margin: int, tiles: np.ndarray, number: int, work: np.ndarray
) -> None:
    height, width, channels = image.shape
    for down, across, block in np.ndindex(tiles.shape[2], tiles.shape[3], channels // _LANES):
        first = block * _LANES
        for place in range(36):
            y, x = 4 * down + place // 6 - margin, 4 * across + place % 6 - margin
            if 0 <= y < height and 0 <= x < width:
                _copy(image[y, x, first:], work[place * _LANES :])
            else:
                _clear(work[place * _LANES :])
        _transform(work, matrix)
        for place in range(36):
            _copy(work[place * _LANES :], tiles[place, number, down, across, first:])


@_inner_loop
def _image_from_tiles(
    image: np.ndarray,
    matrix: np.ndarray,
    margin: int,
    tiles: np.ndarray,
    number: int,
    work: np.ndarray,
    sums: np.ndarray,
) -> None:
    height, width, channels = image.shape
    for y, x, block in np.ndindex(height, width, channels // _LANES):
        _clear(sums[y, x, block * _LANES :])
    for down, across, block in np.ndindex(tiles.shape[2], tiles.shape[3], channels // _LANES):
        first = block * _LANES
        for place in range(36):
            _copy(tiles[place, number, down, across, first:], work[place * _LANES :])
        _transform(work, matrix)
        for place in range(36):
            y, x = 4 * down + place // 6 - margin, 4 * across + place % 6 - margin
            if 0 <= y < height and 0 <= x < width:
                _add(work[place * _LANES :], sums[y, x, first:])
    for y, x, block in np.ndindex(height, width, channels // _LANES):
        _copy(sums[y, x, block * _LANES :], image[y, x, block * _LANES :])


@_inner_loop
def _transform(tile: np.ndarray, matrix: np.ndarray) -> None:
    """In place: first each column of the tile is multiplied by the matrix, then each row."""
    # As plain numbers, which the compiler knows that writing to the tile cannot change.
    weights = _six(matrix[0]), _six(matrix[1]), _six(matrix[2]), _six(matrix[3]), _six(matrix[4]), _six(matrix[5])
    for at in range(_ROW):
        _multiply(weights, tile, at, _ROW)
    for row in range(6):
        for at in range(_LANES):
            _multiply(weights, tile[row * _ROW :], at, _LANES)


@_inner_loop
def _multiply(matrix: Any, tile: np.ndarray, at: int, gap: int) -> None:
    six = tile[at], tile[at + gap], tile[at + 2 * gap], tile[at + 3 * gap], tile[at + 4 * gap], tile[at + 5 * gap]
    tile[at], tile[at + gap] = _dot(matrix[0], six), _dot(matrix[1], six)
    tile[at + 2 * gap], tile[at + 3 * gap] = _dot(matrix[2], six), _dot(matrix[3], six)
    tile[at + 4 * gap], tile[at + 5 * gap] = _dot(matrix[4], six), _dot(matrix[5], six)


@_inner_loop
def _six(row: np.ndarray) -> Any:
    return row[0], row[1], row[2], row[3], row[4], row[5]


@_inner_loop
def _dot(a: Any, b: Any) -> Any:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3] + a[4] * b[4] + a[5] * b[5]


@_inner_loop
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for at in range(_LANES):
        target[at] = _stored(_loaded(source[at]), target[at])


@_inner_loop
def _add(source: np.ndarray, target: np.ndarray) -> None:
    for at in range(_LANES):
        target[at] += source[at]


@_inner_loop
def _clear(target: np.ndarray) -> None:
    for at in range(_LANES):
        target[at] = 0


@_inner_loop
def _loaded(stored: Any) -> Any:
    if isinstance(stored, np.float32):
        return stored
    return np.uint32(np.uint32(stored) << 16).view(np.float32)


@_inner_loop
def _stored(value: Any, like: Any) -> Any:
    if isinstance(like, np.float32):
        return value
    return np.uint16(np.uint32(np.float32(value).view(np.uint32) + 0x8000) >> 16)
