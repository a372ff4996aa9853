"""Hot loops, compiled by numba's `njit(cache=True, nogil=True)` when they are first called.

Defining a kernel imports no numba, so only a command that runs one pays for it. A kernel checks
no bounds unless NUMBA_BOUNDSCHECK=1, and divides by zero as NumPy does.

A first run waits for the compiler, so keep its work small. Pass each argument with one dtype,
layout and writability, since every variant is compiled anew. Hand a callee arrays, not a tuple of
them. Write loops: an array expression or a slice assignment costs as much as a small kernel.
"""

import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import update_wrapper
from threading import RLock, Thread
from types import CodeType, ModuleType
from typing import Any, TypeVar, cast

import numpy as np
import xxhash

F = TypeVar("F", bound=Callable[..., Any])

_LITERALS = (int, float, str, bytes, slice, frozenset, np.generic, np.dtype)
_CACHE_FAULTS = (OSError, EOFError, pickle.UnpicklingError, AttributeError, ImportError)
_starting = RLock()


class Kernel:
    """A function that runs compiled, whether Python or another kernel calls it."""

    def __init__(self, function: Callable[..., Any], **options: Any):
        update_wrapper(self, function)
        # Named as on numba's own functions, so that it can inline a kernel.
        self.py_func = self.function = function
        self.targetoptions = options
        self._compiled: Callable[..., Any] | None = None

    def __call__(self, *arguments: Any) -> Any:
        try:
            return (self._compiled or self._jitted(cached=True))(*arguments)
        except (
            _CACHE_FAULTS
        ):  # a full disk, or a damaged or outdated file, before the kernel has run
            self._compiled = None
            return self._jitted(cached=False)(*arguments)

    def _jitted(self, *, cached: bool) -> Callable[..., Any]:
        with _starting:
            from hettui.core.kernels import compiler

            if self._compiled is None:
                digest = xxhash.xxh3_64_hexdigest(b"".join(_sources(self, set())))
                compiler.let_kernels_call(Kernel)
                self._compiled = compiler.jit(
                    self.function, self.targetoptions, digest, cached=cached
                )
            return self._compiled


def kernel(function: F) -> F:
    """Compile `function` on its first call."""
    return cast(F, Kernel(function))


def summing_kernel(function: F) -> F:
    """A kernel whose sums may be reordered, which lets them use vector instructions."""
    return cast(F, Kernel(function, fastmath=("reassoc", "contract", "nsz")))


def inlined_kernel(function: F) -> F:
    """A kernel that one other calls from one place. Pasted in there, it is compiled only once."""
    return cast(F, Kernel(function, inline="always"))


def warm_up() -> None:
    """Start numba on a thread, so that its half second passes while a file is read.

    Call it after the caller's own imports: two threads that import SciPy at once can deadlock.
    """

    def start() -> None:
        with suppress(Exception):  # the first real kernel meets the same fault, and reports it
            _nothing()

    Thread(target=start, name="hettui-numba").start()


@kernel
def _nothing() -> None:
    """numba loads most of itself for the first function that it runs."""


def _sources(value: Any, reached: set[Kernel]) -> Iterator[bytes]:
    """All that is compiled into a kernel: its code, its constants, and the kernels it calls.

    numba's cache watches only the kernel's own file. These are taken from memory, since an
    upgrade may have replaced their files by now.
    """
    parts: Sequence[Any] = ()
    if isinstance(value, Kernel) and value not in reached:
        reached.add(value)
        code = value.function.__code__
        known = value.function.__globals__
        modules = [one for one in map(known.get, code.co_names) if isinstance(one, ModuleType)]
        spaces = [known, *map(vars, modules)]
        named = [space.get(name) for space in spaces for name in code.co_names]
        parts = [code, value.function.__defaults__, *value.targetoptions.items(), *named]
    elif isinstance(value, CodeType):
        parts = [value.co_code, value.co_varnames, value.co_names, value.co_consts]
    elif isinstance(value, np.ndarray):
        parts = [str(value.dtype), value.shape, value.tobytes()]
    elif isinstance(value, tuple):
        parts = [len(value), *getattr(value, "_fields", ()), *value]
    elif isinstance(value, _LITERALS):
        yield f"{value!r},".encode()
    else:  # a type, a module or a library's function
        parts = [*filter(None, [getattr(value, name, None) for name in ("__name__", "_fields")])]
    for part in parts:
        yield from _sources(part, reached)
