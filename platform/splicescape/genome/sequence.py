"""DNA as small integers: N, A, C, G, T are 0 to 4."""

from typing import AnyStr

import numpy as np
from numpy.typing import NDArray

Codes = NDArray[np.uint8]

LETTERS = b"NACGT"
_CODE_OF_LETTER = bytes(
    max(LETTERS.find(bytes([letter]).upper().replace(b"U", b"T")), 0) for letter in range(256)
)
_LETTER_OF_CODE = LETTERS.ljust(256, b"N")
_COMPLEMENT = np.array([0, 4, 3, 2, 1], dtype=np.uint8)


def encode(letters: str | bytes) -> Codes:
    """Case never matters, U is T, and any other letter but A, C, G and T is N."""
    raw = letters.encode("ascii", "replace") if isinstance(letters, str) else letters
    return np.frombuffer(bytearray(raw.translate(_CODE_OF_LETTER)), dtype=np.uint8)


def decode(codes: Codes) -> str:
    return codes.tobytes().translate(_LETTER_OF_CODE).decode()


def reverse_complement(codes: Codes) -> Codes:
    return _COMPLEMENT[codes[::-1]]


def padded_slice(values: np.ndarray, start: int, end: int) -> np.ndarray:
    """A copy of `values[start:end]` with zeros (N, for bases) wherever that range lies outside them."""
    result = np.zeros((end - start, *values.shape[1:]), dtype=values.dtype)
    low, high = max(start, 0), min(end, len(values))
    if low < high:
        result[low - start : high - start] = values[low:high]
    return result


def shared_length(one: AnyStr, other: AnyStr) -> int:
    """Of their common start."""
    for index, (left, right) in enumerate(zip(one, other, strict=False)):
        if left != right:
            return index
    return min(len(one), len(other))
