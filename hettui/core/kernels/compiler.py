"""A kernel and its argument types to LLVM IR. This is the only module that imports numba."""

from collections.abc import Iterator
from functools import cache
from itertools import count
from typing import Any

import numba
from llvmlite import ir
from numba import extending, types
from numba.cpython.unsafe import numbers
from numba.np.arrayobj import populate_array

from hettui.core.errors import InputError
from hettui.core.kernels import ArrayType, Kernel, TupleType, primitives

_SCALARS = {bool: types.boolean, int: types.int64, float: types.float64}
_OPTIONS = {
    "error_model": "numpy",
    "_nrt": False,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}


@extending.intrinsic  # type: ignore[untyped-decorator]
def _pointer(_: Any, address: Any, dtype: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], context.get_value_type(signature.return_type))

    return types.CPointer(dtype.instance_type)(types.int64, dtype), build


@extending.intrinsic  # type: ignore[untyped-decorator]
def _bit_count(_: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, values: builder.ctpop(values[0])


@extending.intrinsic  # type: ignore[untyped-decorator]
def _matching(_: Any, address: Any, byte: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = ir.VectorType(ir.IntType(8), 64)
        letters = builder.load(builder.inttoptr(values[0], vector.as_pointer()), align=1)
        first = builder.insert_element(vector(None), values[1], ir.IntType(32)(0))
        wanted = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), 64)([0] * 64))
        return builder.bitcast(builder.icmp_unsigned("==", letters, wanted), ir.IntType(64))

    return types.uint64(types.int64, types.uint8), build


extending.overload(primitives.bit_count)(lambda word: lambda word: _bit_count(word))
extending.overload(primitives.matching_bytes)(
    lambda letters, at, byte: lambda letters, at, byte: _matching(letters[at:].ctypes.data, byte)
)
extending.overload(primitives.leading_zeros)(lambda word: lambda word: numbers.leading_zeros(word))
extending.overload(primitives.trailing_zeros)(
    lambda word: lambda word: numbers.trailing_zeros(word)
)
extending.overload(primitives.memory_at)(
    lambda address, dtype: lambda address, dtype: _pointer(address, dtype)
)


def llvm_ir(kernel: Kernel, signature: TupleType) -> tuple[str, str]:
    """A module, and the name of its function that calls `kernel` with an array of words."""
    if numba.config.DISABLE_JIT:
        raise InputError("hettui must compile its loops once", "Unset NUMBA_DISABLE_JIT")
    arguments = _numba_type(signature)
    body = _dispatcher(kernel)

    @extending.intrinsic  # type: ignore[untyped-decorator]
    def unpacked(_: Any, words: Any) -> Any:
        def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
            places = (context.get_constant(types.intp, place) for place in count())
            loaded = (builder.load(builder.gep(values[0], [place])) for place in places)
            return _value(context, builder, arguments, loaded)

        return arguments(words), build

    def entry(words: Any) -> Any:
        return _or_zero(body(*unpacked(words)))

    compiled = numba.njit(types.int64(types.CPointer(types.int64)), **_OPTIONS)(entry)
    ((taken, result),) = compiled.overloads.items()
    return compiled.inspect_llvm(taken), result.fndesc.llvm_func_name


@cache
def _dispatcher(kernel: Kernel) -> Any:
    return numba.njit(fastmath=set(kernel.fastmath), forceinline=True, **_OPTIONS)(kernel.function)


extending.typeof_impl.register(Kernel)(lambda kernel, _: numba.typeof(_dispatcher(kernel)))


def _or_zero(result: int | None) -> int:
    return result or 0


@extending.overload(_or_zero)
def _typed_or_zero(result):  # type: ignore[no-untyped-def]
    if result == types.none:
        return lambda result: 0
    return (lambda result: result) if isinstance(result, types.Integer) else None


def _numba_type(described: Any) -> Any:
    match described:
        case ArrayType(dtype, ndim, contiguous, aligned):
            layout = "C" if contiguous else "A"
            return types.Array(numba.from_dtype(dtype), ndim, layout, aligned=aligned)
        case TupleType(container, _, items):
            return types.BaseTuple.from_types([_numba_type(item) for item in items], container)
    return _SCALARS[described]


def _value(context: Any, builder: Any, type_: Any, words: Iterator[Any]) -> Any:
    if isinstance(type_, types.BaseTuple):
        items = [_value(context, builder, item, words) for item in type_]
        return context.make_tuple(builder, type_, items)
    if isinstance(type_, types.Array):
        array = context.make_array(type_)(context, builder)
        data = builder.inttoptr(next(words), array.data.type)
        shape, strides = ([next(words) for _ in range(type_.ndim)] for _ in range(2))
        item_bytes = context.get_abi_sizeof(context.get_data_type(type_.dtype))
        populate_array(array, data, shape, strides, item_bytes, meminfo=None)
        return array._getvalue()
    if type_ == types.float64:
        return builder.bitcast(next(words), context.get_value_type(type_))
    return context.cast(builder, next(words), types.int64, type_)
