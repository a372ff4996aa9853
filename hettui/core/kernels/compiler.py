"""Kernels as numba functions. This is the only module that imports numba."""

import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any
from weakref import WeakSet

import numba
import xxhash
from numba import extending, types
from numba.core import event

from hettui.core import progress
from hettui.core.errors import InputError
from hettui.core.kernels import primitives
from hettui.core.kernels.cache import discard, kernel_folder

Function = Callable[..., Any]

_SOURCE = Path(__file__).read_bytes()
_jitted: WeakSet[Function] = WeakSet()


def jit(function: Function, options: dict[str, Any], digest: str, *, cached: bool) -> Function:
    """`function` for Python to call. Unless `cached`, what is on disk is discarded."""
    if numba.config.DISABLE_JIT:
        raise InputError("hettui must compile its loops once", "Unset NUMBA_DISABLE_JIT")
    folder = _folder(function, digest)
    if folder and not cached:
        discard(folder)
        folder = None
    # numba reads this setting only as it wraps a function, so a user's own is put back at once.
    users_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(folder) if folder else users_folder
    try:
        jitted: Function = numba.njit(function, cache=bool(folder), **_options(options))
    finally:
        numba.config.CACHE_DIR = users_folder
    _jitted.add(jitted)
    return jitted


class _Callee(types.Dispatcher):  # type: ignore[misc]
    """A kernel as another kernel sees it. A literal argument does not compile it again."""

    def get_call_type(self, context: Any, args: Any, kws: Any) -> Any:
        return super().get_call_type(context, tuple(map(types.unliteral, args)), kws)


@cache
def _callee(kernel: Any) -> Any:
    """It needs no cache and no wrapper for Python, as it becomes part of its caller."""
    options = _options(kernel.targetoptions) | {"no_cpython_wrapper": True, "forceinline": True}
    return numba.njit(kernel.function, **options)


@cache
def let_kernels_call(kind: type) -> None:
    """Teach numba that each instance of `kind` stands for its `function`."""
    extending.register_model(_Callee)(extending.models.OpaqueModel)
    extending.typeof_impl.register(kind)(lambda kernel, _: _Callee(_callee(kernel)))


def _options(own: dict[str, Any]) -> dict[str, Any]:
    return {
        "nogil": True,
        "error_model": "numpy",
        "fastmath": set(own.get("fastmath", ())),
        "no_cfunc_wrapper": True,
    }


def _folder(function: Function, digest: str) -> Path | None:
    """numba tells processors apart, but not code that was compiled without bounds checks."""
    code = function.__code__
    settings = (bool(numba.config.BOUNDSCHECK), int(numba.config.OPT))
    variant = (code.co_filename, function.__qualname__, sys.implementation.cache_tag, settings)
    version = (digest, code.co_firstlineno, numba.__version__, _SOURCE)
    hashes = (xxhash.xxh3_64_hexdigest(repr(key).encode()) for key in (variant, version))
    return kernel_folder(Path(code.co_filename), function.__name__, *hashes)


class _Announcer(event.Listener):  # type: ignore[misc]
    """Tells the progress line while one of our kernels compiles."""

    def on_start(self, compilation: Any) -> None:
        if compilation.data["dispatcher"] in _jitted:
            progress.compiling.set()

    def on_end(self, compilation: Any) -> None:
        if compilation.data["dispatcher"] in _jitted:
            progress.compiling.clear()


def _as_instruction(primitive: Function, instruction: str) -> None:
    def lower(context: Any, builder: Any, _: Any, words: Any) -> Any:
        undefined_at_zero = context.get_constant(types.boolean, False)
        return getattr(builder, instruction)(words[0], undefined_at_zero)

    extending.type_callable(primitive)(lambda _: lambda word: types.int64)
    extending.lower_builtin(primitive, types.uint64)(lower)


event.register("numba:compile", _Announcer())
_as_instruction(primitives.leading_zeros, "ctlz")
_as_instruction(primitives.trailing_zeros, "cttz")
