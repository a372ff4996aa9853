"""Loops that numba compiles once, and that later processes run without importing it.

Starting numba and its own cache takes twenty times as long as loading the machine code alone.
That code stands alone only if it needs nothing from numba's runtime, so a kernel:

- makes no array: its caller hands in outputs and working space;
- takes arrays, numbers, and tuples of those, and may call other kernels;
- returns an int or nothing to Python, and anything to another kernel.

Kernels run without the GIL. They check no bounds, unless NUMBA_BOUNDSCHECK=1 is set for a test.
"""

import ctypes
import struct
import threading
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

F = TypeVar("F", bound=Callable[..., Any])

# How numba calls a function: with places for its result and its exception, for a status of 0.
_Place = ctypes.POINTER(ctypes.c_int64)
_Entry = ctypes.CFUNCTYPE(ctypes.c_int32, _Place, _Place, ctypes.c_char_p)
_linking = threading.Lock()


class ArrayType(NamedTuple):
    dtype: np.dtype[Any]
    ndim: int
    contiguous: bool
    aligned: bool


class TupleType(NamedTuple):
    container: type
    names: tuple[str, ...]
    items: tuple[Any, ...]


class Kernel:
    def __init__(self, function: Callable[..., Any], fastmath: frozenset[str] = frozenset()):
        self.function = function
        self.fastmath = fastmath
        self._entries: dict[TupleType, Callable[..., int]] = {}

    def __call__(self, *arguments: Any) -> int:
        words: list[int] = []
        signature = _flattened(arguments, words)
        entry = self._entries.get(signature) or self._link(signature)
        result = ctypes.c_int64()
        if entry(result, ctypes.c_int64(), struct.pack(f"{len(words)}q", *words)):
            raise RuntimeError(f"the kernel {self.function.__name__} failed")
        return result.value

    def _link(self, signature: TupleType) -> Callable[..., int]:
        from hettui.core.kernels.machine_code import address_of

        with _linking:
            if signature not in self._entries:
                self._entries[signature] = _Entry(address_of(self, signature))
        return self._entries[signature]


def kernel(function: F) -> F:
    return cast(F, Kernel(function))


def summing_kernel(function: F) -> F:
    """A kernel whose sums may be reordered, which lets them use vector instructions."""
    return cast(F, Kernel(function, frozenset({"reassoc", "contract", "nsz"})))


def _flattened(value: Any, words: list[int]) -> Any:
    """The type of `value`. Its content goes to `words`, as `compiler` reads it back."""
    if isinstance(value, np.ndarray):
        words += (value.ctypes.data, *value.shape, *value.strides)
        return ArrayType(value.dtype, value.ndim, value.flags.c_contiguous, value.flags.aligned)
    if isinstance(value, tuple):
        items = tuple([_flattened(item, words) for item in value])
        return TupleType(type(value), getattr(value, "_fields", ()), items)
    if isinstance(value, float | np.floating):
        words += struct.unpack("q", struct.pack("d", value))
        return float
    words.append(int(value))
    return bool if isinstance(value, bool | np.bool_) else int
