"""Compiled kernels on disk: beside their source if that is writable, or else in the cache."""

import ctypes
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import llvmlite
import llvmlite.binding as llvm
import numpy as np
import xxhash

from hettui.core.errors import InputError
from hettui.core.kernels import Kernel, TupleType
from hettui.core.paths import cache_dir
from hettui.core.progress import compiling
from hettui.core.saving import saving

_SEAL_BYTES = 16
_LITERALS = (int, float, str, bytes, slice, frozenset, np.generic, np.dtype)
_TOOLS = llvmlite.__version__.encode() + Path(__file__).with_name("compiler.py").read_bytes()
"""Each release of numba needs its own release of llvmlite, whose number is quicker to ask for."""
_engines: list[Any] = []
"""What owns the code behind each address that was handed out."""


def address_of(kernel: Kernel, signature: TupleType) -> int:
    function = kernel.function
    variant = xxhash.xxh3_64_hexdigest(repr((signature, _setting())).encode())
    name = f"{function.__module__}.{function.__name__}.{variant}"
    beside = Path(function.__code__.co_filename).with_name("__pycache__")
    files = [folder / f"{name}.kernel" for folder in (beside, cache_dir() / "kernels")]
    sources = b"".join([_TOOLS, *_sources(kernel, set())])
    for file in files:
        with suppress(OSError):
            content = file.read_bytes()
            if content[:_SEAL_BYTES] == _seal(sources, code := content[_SEAL_BYTES:]):
                return _loaded(code, name)

    with compiling():
        code = _compiled(kernel, signature, name)
    for file in files:
        with suppress(OSError, InputError):
            file.parent.parent.mkdir(0o700, parents=True, exist_ok=True)  # the cache is private
            file.parent.mkdir(exist_ok=True)
            with saving(file) as stream:
                stream.write(_seal(sources, code) + code)
            break
    return _loaded(code, name)


def _sources(value: Any, seen: set[Kernel]) -> Iterator[bytes]:
    """All that is compiled into a kernel: its code, its constants, and the kernels it calls.

    They are taken from memory, since an upgrade may have replaced their files by now.
    """
    parts: Sequence[Any] = ()
    if isinstance(value, Kernel) and value not in seen:
        seen.add(value)
        code = value.function.__code__
        known = value.function.__globals__
        modules = [one for one in map(known.get, code.co_names) if isinstance(one, ModuleType)]
        named = [
            space.get(name) for space in (known, *map(vars, modules)) for name in code.co_names
        ]
        parts = [code, value.function.__defaults__, *sorted(value.fastmath), *named]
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
        yield from _sources(part, seen)


def _seal(sources: bytes, code: bytes) -> bytes:
    """Tells code that is damaged, or was compiled from other sources."""
    return xxhash.xxh3_128_digest(sources + code)


def _compiled(kernel: Kernel, signature: TupleType, name: str) -> bytes:
    from hettui.core.kernels.compiler import llvm_ir

    text, entry = llvm_ir(kernel, signature)
    module = llvm.parse_assembly(text)
    process = ctypes.CDLL(None)
    for called in (function.name for function in module.functions if function.is_declaration):
        if not (called.startswith("llvm.") or hasattr(process, called)):
            raise TypeError(f"{name} needs {called}, from numba's runtime")  # LLVM would abort
    module.get_function(entry).name = name
    return bytes(_machine().emit_object(module))


def _loaded(code: bytes, name: str) -> int:
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    _engines.append(engine)
    return int(engine.get_function_address(name))


def _machine() -> Any:
    """A new one each time, since an engine takes it over."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    relocation = "static" if target.name.startswith("x86") else "default"  # as numba chooses
    return target.create_target_machine(*_cpu(), opt=3, reloc=relocation, jit=True)


def _setting() -> tuple[Any, ...]:
    """What may differ between processes that share an install, so each needs its own files."""
    options = [os.environ.get(name) for name in ("NUMBA_BOUNDSCHECK", "NUMBA_OPT")]
    return sys.implementation.cache_tag, llvm.get_process_triple(), _cpu(), options


@cache
def _cpu() -> tuple[str, str]:
    with suppress(RuntimeError):  # LLVM cannot list the features on every system
        return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    return llvm.get_host_cpu_name(), ""
