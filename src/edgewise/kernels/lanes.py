"""Explicit SIMD vectors for Numba, with one independent fit in each lane.

Inside a kernel, indexing a `LaneArray` down to its last axis gives a `Lanes` value, which takes
arithmetic and comparisons like a float. A comparison gives a `Mask`. The vectors are LLVM's
portable ones, so it splits them to suit any processor.
"""

import math
import operator
from collections.abc import Callable
from functools import cache
from itertools import product
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils
from numba.extending import (
    NativeValue,
    intrinsic,
    lower_builtin,
    models,
    register_model,
    type_callable,
    unbox,
)
from numpy.typing import DTypeLike, NDArray

Lanes: TypeAlias = Any
Mask: TypeAlias = Any

# Single precision fits resamples in bulk. Double precision fits the few observed groups, where
# more lanes would only carry padding.
_WIDTH_BY_BITS = {32: 16, 64: 2}
_CACHE_LINE = 64


def lane_count(dtype: DTypeLike) -> int:
    """How many fits run side by side in this precision."""
    return _WIDTH_BY_BITS[np.dtype(dtype).itemsize * 8]


class LaneArray:
    """Zeroed, aligned storage. `values` shows it to NumPy, with the lanes as a last axis."""

    def __init__(self, dtype: DTypeLike, *shape: int) -> None:
        full_shape = (*shape, lane_count(dtype))
        raw = np.zeros(math.prod(full_shape) * np.dtype(dtype).itemsize + _CACHE_LINE, np.uint8)
        skip = -(address := raw.ctypes.data) % _CACHE_LINE
        self.values: NDArray[Any] = np.ndarray(full_shape, dtype, raw, skip)
        self._layout = (address + skip, *shape)
        self._numba_type_ = _type_of_array(self.values.dtype, len(shape))

    if TYPE_CHECKING:  # These exist in compiled code only.

        def __len__(self) -> int: ...
        def __getitem__(self, index: int | tuple[int, int]) -> Any: ...
        def __setitem__(self, index: int | tuple[int, int], value: Lanes) -> None: ...


def in_lanes(samples: NDArray[Any], dtype: DTypeLike) -> LaneArray:
    """Split a leading axis of samples into batch and lane. The last sample fills spare lanes."""
    width, shape = lane_count(dtype), samples.shape[1:]
    if spare := -len(samples) % width:
        samples = np.concatenate([samples, samples[-1:].repeat(spare, axis=0)])
    array = LaneArray(dtype, len(samples) // width, *shape)
    array.values[...] = np.moveaxis(samples.reshape(-1, width, *shape), 1, -1)
    return array


def by_sample(array: LaneArray) -> NDArray[Any]:
    """Merge the batch and lane axes into one leading axis."""
    return np.moveaxis(array.values, -1, 1).reshape(-1, *array.values.shape[1:-1])


class _LanesType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


class _MaskType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Mask({dtype})")


class _LaneArrayType(types.Type):
    def __init__(self, dtype: Any, ndim: int) -> None:
        self.dtype, self.ndim = dtype, ndim
        super().__init__(f"LaneArray({dtype}, {ndim})")


@cache
def _type_of_array(dtype: np.dtype[Any], ndim: int) -> _LaneArrayType:
    return _LaneArrayType(from_dtype(dtype), ndim)


def _vector(dtype: Any, element: Any = None) -> Any:
    floating = ir.FloatType() if dtype.bitwidth == 32 else ir.DoubleType()
    return ir.VectorType(element or floating, _WIDTH_BY_BITS[dtype.bitwidth])


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _vector(kind.dtype))


@register_model(_MaskType)
class _MaskModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _vector(kind.dtype, ir.IntType(1)))


@register_model(_LaneArrayType)
class _LaneArrayModel(models.PrimitiveModel):
    """An address, then the shape. Python owns the memory, so views cost no reference counts."""

    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, ir.ArrayType(cgutils.intp_t, kind.ndim + 1))


@unbox(_LaneArrayType)
def _unbox(kind: Any, array: Any, unboxer: Any) -> Any:
    layout = unboxer.pyapi.object_getattr_string(array, "_layout")
    native = unboxer.unbox(types.UniTuple(types.intp, kind.ndim + 1), layout)
    unboxer.pyapi.decref(layout)
    return NativeValue(native.value, is_error=native.is_error)


def _locate(context: Any, builder: Any, signature: Any, arguments: Any) -> tuple[Any, list[Any]]:
    """The pointer to `array[index]`, and the shape that remains there."""
    (array_type, index_type), (array, index) = signature.args[:2], arguments[:2]
    indices = [(index, index_type)]
    if isinstance(index_type, types.BaseTuple):
        indices = list(zip(cgutils.unpack_tuple(builder, index), index_type, strict=True))
    address, *shape = cgutils.unpack_tuple(builder, array)
    offset = cgutils.intp_t(0)
    for axis, length in enumerate(shape):
        offset = builder.mul(offset, length)
        if axis < len(indices):
            offset = builder.add(offset, context.cast(builder, *indices[axis], types.intp))
    start = builder.inttoptr(address, _vector(array_type.dtype).as_pointer())
    return builder.gep(start, [offset]), shape[len(indices) :]


@type_callable(operator.getitem)
def _type_getitem(_context: Any) -> Any:
    def typer(array: Any, index: Any) -> Any:
        if isinstance(array, _LaneArrayType):
            ndim = array.ndim - (len(index) if isinstance(index, types.BaseTuple) else 1)
            return _LaneArrayType(array.dtype, ndim) if ndim else _LanesType(array.dtype)

    return typer


@lower_builtin(operator.getitem, _LaneArrayType, types.Integer)
@lower_builtin(operator.getitem, _LaneArrayType, types.BaseTuple)
def _getitem(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    pointer, shape = _locate(context, builder, signature, arguments)
    if not shape:
        return builder.load(pointer)
    return cgutils.pack_array(builder, [builder.ptrtoint(pointer, cgutils.intp_t), *shape])


@type_callable(operator.setitem)
def _type_setitem(_context: Any) -> Any:
    return lambda array, index, value: types.none if isinstance(array, _LaneArrayType) else None


@lower_builtin(operator.setitem, _LaneArrayType, types.Integer, types.Any)
@lower_builtin(operator.setitem, _LaneArrayType, types.BaseTuple, types.Any)
def _setitem(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    pointer, _ = _locate(context, builder, signature, arguments)
    value = _spread(context, builder, arguments[2], signature.args[2], signature.args[0].dtype)
    builder.store(value, pointer)
    return context.get_dummy_value()


@type_callable(len)
def _type_len(_context: Any) -> Any:
    return lambda array: types.intp if isinstance(array, _LaneArrayType) else None


@lower_builtin(len, _LaneArrayType)
def _len(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
    return builder.extract_value(arguments[0], 1)


@intrinsic
def section(_typing: Any, vector: Any, start: Any, length: Any) -> Any:
    """`vector[start : start + length]`, as a view."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer, _ = _locate(context, builder, signature, arguments)
        size = context.cast(builder, arguments[2], length, types.intp)
        return cgutils.pack_array(builder, [builder.ptrtoint(pointer, cgutils.intp_t), size])

    return vector(vector, start, length), lower


@intrinsic
def square(_typing: Any, vector: Any, size: Any) -> Any:
    """`vector[: size * size].reshape(size, size)`, as a view."""

    def lower(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        side = context.cast(builder, arguments[1], size, types.intp)
        return cgutils.pack_array(builder, [builder.extract_value(arguments[0], 0), side, side])

    return _LaneArrayType(vector.dtype, 2)(vector, size), lower


def _spread(context: Any, builder: Any, value: Any, kind: Any, dtype: Any) -> Any:
    """Copy a scalar to every lane; vectors pass through."""
    if isinstance(kind, _LanesType | _MaskType):
        return value
    scalar = context.cast(builder, value, kind, dtype)
    first = builder.insert_element(_vector(dtype)(ir.Undefined), scalar, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, _vector(dtype, cgutils.int32_t)(None))


def _lowering(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Turn `emit(builder, *vectors)` into a Numba lowering that also accepts scalars."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        dtype = next(k.dtype for k in signature.args if isinstance(k, _LanesType | _MaskType))
        typed = zip(arguments, signature.args, strict=True)
        return emit(builder, *(_spread(context, builder, *pair, dtype) for pair in typed))

    return lower


def _define(function: Any, arity: int, given: Any, result: Any, emit: Callable[..., Any]) -> None:
    """Teach Numba a Python operator or built-in on vectors of the kind `given`."""

    def result_type(*kinds: Any) -> Any:
        return next((result(kind.dtype) for kind in kinds if isinstance(kind, given)), None)

    typers = {1: lambda a: result_type(a), 2: lambda a, b: result_type(a, b)}
    type_callable(function)(lambda _context: typers[arity])
    for kinds in product((given, types.Number), repeat=arity):
        if given in kinds:
            lower_builtin(function, *kinds)(_lowering(emit))


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, x: Any) -> Any:
        full_name = f"llvm.{name}.v{x.type.count}{x.type.element.intrinsic_name}"
        signature = ir.FunctionType(x.type, [x.type])
        function = cgutils.get_or_insert_function(builder.module, signature, full_name)
        return builder.call(function, [x])

    return emit


def _arithmetic(name: str) -> Callable[..., Any]:
    # Fused multiply-adds are the only liberty taken: NaN and infinity keep their meaning.
    return lambda builder, a, b: getattr(builder, name)(a, b, flags=["contract"])


def _comparison(symbol: str) -> Callable[..., Any]:
    compare = ir.IRBuilder.fcmp_unordered if symbol == "!=" else ir.IRBuilder.fcmp_ordered
    return lambda builder, a, b: compare(builder, symbol, a, b)


def _extreme(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(symbol, a, b), a, b)


def _define_operators() -> None:
    for name, op in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
        for prefix in ("", "i"):
            _define(getattr(operator, prefix + name), 2, _LanesType, _LanesType, _arithmetic(op))
    for name, op in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
        _define(getattr(operator, name), 2, _LanesType, _MaskType, _comparison(op))
    _define(max, 2, _LanesType, _LanesType, _extreme(">"))
    _define(min, 2, _LanesType, _LanesType, _extreme("<"))
    _define(operator.neg, 1, _LanesType, _LanesType, ir.IRBuilder.fneg)
    _define(abs, 1, _LanesType, _LanesType, _llvm("fabs"))
    _define(math.sqrt, 1, _LanesType, _LanesType, _llvm("sqrt"))
    _define(operator.and_, 2, _MaskType, _MaskType, ir.IRBuilder.and_)
    _define(operator.or_, 2, _MaskType, _MaskType, ir.IRBuilder.or_)
    _define(operator.invert, 1, _MaskType, _MaskType, ir.IRBuilder.not_)


_define_operators()


@intrinsic
def where(_typing: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    """Lane by lane, `chosen` if `mask` else `otherwise`."""
    return _LanesType(mask.dtype)(mask, chosen, otherwise), _lowering(ir.IRBuilder.select)


@intrinsic
def any_lane(_typing: Any, mask: Any) -> Any:
    """Whether the mask is set in at least one lane."""

    def emit(builder: Any, bits: Any) -> Any:
        packed = builder.bitcast(bits, ir.IntType(bits.type.count))
        return builder.icmp_unsigned("!=", packed, packed.type(0))

    return types.boolean(mask), _lowering(emit)


@intrinsic
def filled(_typing: Any, like: Any, value: Any) -> Any:
    """`value` in every lane, in the precision of the array or vector `like`."""

    def lower(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return _spread(context, builder, arguments[1], value, like.dtype)

    return _LanesType(like.dtype)(like, value), lower


@intrinsic
def epsilon(_typing: Any, like: Any) -> Any:
    """The relative rounding error in the precision of the array or vector `like`."""
    value = float(np.finfo(like.dtype.name).eps)
    return types.float64(like), lambda *_: ir.DoubleType()(value)


def _polynomial(builder: Any, x: Any, coefficients: list[float]) -> Any:
    total = x.type(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        scaled = _arithmetic("fmul")(builder, total, x)
        total = _arithmetic("fadd")(builder, scaled, x.type(coefficient))
    return total


def _bit_layout(dtype: Any) -> tuple[Any, int, int]:
    """The integer vector of the same size, the mantissa's length and the exponent's bias."""
    info = np.finfo(dtype.name)
    return _vector(dtype, ir.IntType(dtype.bitwidth)), int(info.nmant), int(info.maxexp) - 1


@intrinsic
def exp(_typing: Any, x: Any) -> Any:
    """e to the power x, for |x| < 80. LLVM's own would call the scalar one for each lane."""
    integers, mantissa_bits, bias = _bit_layout(x.dtype)
    terms = [math.log(2) ** k / math.factorial(k) for k in range(8 if bias == 127 else 14)]

    def emit(builder: Any, value: Any) -> Any:
        power = builder.fmul(value, value.type(1 / math.log(2)))
        whole = _llvm("rint")(builder, power)
        exponent = builder.add(builder.fptosi(whole, integers), integers(bias))
        scale = builder.bitcast(builder.shl(exponent, integers(mantissa_bits)), value.type)
        return builder.fmul(_polynomial(builder, builder.fsub(power, whole), terms), scale)

    return x(x), _lowering(emit)


@intrinsic
def log(_typing: Any, x: Any) -> Any:
    """The natural logarithm of a positive, finite x, by the series for atanh."""
    integers, mantissa_bits, bias = _bit_layout(x.dtype)
    terms = [2 / (2 * k + 1) for k in range(5 if bias == 127 else 11)]

    def emit(builder: Any, value: Any) -> Any:
        floats, shift = value.type, integers(mantissa_bits)
        bits = builder.bitcast(value, integers)
        lowest = builder.bitcast(floats(math.sqrt(0.5)), integers)
        exponent = builder.ashr(builder.sub(bits, lowest), shift)
        near_one = builder.bitcast(builder.sub(bits, builder.shl(exponent, shift)), floats)
        t = builder.fdiv(builder.fsub(near_one, floats(1.0)), builder.fadd(near_one, floats(1.0)))
        series = builder.fmul(t, _polynomial(builder, builder.fmul(t, t), terms))
        whole = builder.fmul(builder.sitofp(exponent, floats), floats(math.log(2)))
        return builder.fadd(whole, series)

    return x(x), _lowering(emit)
