"""Eight real or complex numbers that kernels treat as one, with the usual operators.

Numba's loop vectoriser gives up on long complex-valued loops. A kernel written on `Lanes` is
vector code on any processor, and one source serves both real and complex arguments. A scalar
operand is repeated in every lane. A comparison gives 1 or 0 in each lane.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import (
    lower_builtin,
    make_attribute_wrapper,
    models,
    register_model,
    type_callable,
)

Lanes = Any
WIDTH = 8
SLOT = 2 * WIDTH  # floats that `stash` takes, enough for complex lanes

# A kernel calls an intrinsic without its first argument, which is Numba's typing context.
intrinsic: Callable[..., Callable[..., Any]] = extending.intrinsic

_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_SINGLE = ir.VectorType(ir.FloatType(), WIDTH)
_BITS = ir.VectorType(ir.IntType(64), WIDTH)
_FLAGS = ("contract", "nsz")
_Parts = tuple[Any, Any]  # real and imaginary vectors; the second is None for a real value


class _LanesType(types.Type):
    pass


class _RealLanes(_LanesType):
    pass


class _ComplexLanes(_LanesType):
    pass


class _SingleLanes(_ComplexLanes):
    """Complex lanes in single precision, for `fetch`, `like`, `madd` and addition."""


_REAL, _COMPLEX = _RealLanes("real lanes"), _ComplexLanes("complex lanes")
_NARROW = _SingleLanes("single complex lanes")
register_model(_RealLanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))
register_model(_ComplexLanes)(
    lambda manager, kind: models.StructModel(manager, kind, [("real", _REAL), ("imag", _REAL)])
)
register_model(_SingleLanes)(
    lambda manager, kind: models.PrimitiveModel(manager, kind, ir.LiteralStructType([_SINGLE] * 2))
)
make_attribute_wrapper(_ComplexLanes, "real", "real")
make_attribute_wrapper(_ComplexLanes, "imag", "imag")


def _widest(*kinds: Any) -> Any:
    if {kind for kind in kinds if isinstance(kind, _LanesType)} == {_NARROW}:
        return _NARROW
    return _COMPLEX if any(isinstance(k, _ComplexLanes | types.Complex) for k in kinds) else _REAL


def _shuffle(builder: Any, first: Any, second: Any, order: list[int]) -> Any:
    picks = ir.Constant(ir.VectorType(ir.IntType(32), len(order)), order)
    return builder.shuffle_vector(first, second, picks)


def _parts(context: Any, builder: Any, kind: Any, value: Any, vector: Any = _VECTOR) -> _Parts:
    def repeat(part: Any) -> Any:
        if isinstance(kind, _LanesType):
            resize = builder.fpext if vector == _VECTOR else builder.fptrunc
            return part if part.type == vector else resize(part, vector)
        source = kind.underlying_float if isinstance(kind, types.Complex) else kind
        target = types.float64 if vector == _VECTOR else types.float32
        scalar = context.cast(builder, part, source, target)
        one = builder.insert_element(vector(None), scalar, ir.IntType(32)(0))
        return _shuffle(builder, one, one, [0] * WIDTH)

    if _widest(kind) == _REAL:
        return repeat(value), None
    return repeat(builder.extract_value(value, 0)), repeat(builder.extract_value(value, 1))


def _whole(builder: Any, parts: _Parts) -> Any:
    return parts[0] if parts[1] is None else cgutils.make_anonymous_struct(builder, parts)


def _lowering(build: Callable[..., _Parts]) -> Callable[..., Any]:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = _SINGLE if signature.return_type == _NARROW else _VECTOR
        pairs = zip(signature.args, values, strict=True)
        return _whole(
            builder, build(builder, *(_parts(context, builder, *p, vector) for p in pairs))
        )

    return generate


def _call(builder: Any, name: str, *vectors: Any) -> Any:
    vector = vectors[0].type
    name = f"llvm.{name}.v{WIDTH}f{64 if vector == _VECTOR else 32}"
    kind = ir.FunctionType(vector, [vector] * len(vectors))
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), vectors)


def _negate(builder: Any, a: _Parts) -> _Parts:
    return builder.fneg(a[0]), a[1] and builder.fneg(a[1])


def _add(builder: Any, a: _Parts, b: _Parts) -> _Parts:
    imag = builder.fadd(a[1], b[1], flags=_FLAGS) if a[1] and b[1] else a[1] or b[1]
    return builder.fadd(a[0], b[0], flags=_FLAGS), imag


def _subtract(builder: Any, a: _Parts, b: _Parts) -> _Parts:
    return _add(builder, a, _negate(builder, b))


def _multiply(builder: Any, a: _Parts, b: _Parts, c: _Parts = (None, None)) -> _Parts:
    def fused(x: Any, y: Any, z: Any) -> Any:
        if not (x and y):
            return z
        return _call(builder, "fmuladd", x, y, z) if z else builder.fmul(x, y, flags=_FLAGS)

    real = fused(a[1] and builder.fneg(a[1]), b[1], fused(a[0], b[0], c[0]))
    return real, fused(a[1], b[0], fused(a[0], b[1], c[1]))


def _conjugate(builder: Any, a: _Parts) -> _Parts:
    return a[0], a[1] and builder.fneg(a[1])


def _square(builder: Any, a: _Parts) -> _Parts:
    return _multiply(builder, a, _conjugate(builder, a))[0], None


def _divide(builder: Any, a: _Parts, b: _Parts) -> _Parts:
    if b[1]:
        a, b = _multiply(builder, a, _conjugate(builder, b)), _square(builder, b)
    return _multiply(builder, a, (builder.fdiv(_VECTOR(1.0), b[0]), None))


def _comparison(symbol: str) -> Callable[..., _Parts]:
    def compare(builder: Any, a: _Parts, b: _Parts) -> _Parts:
        true = builder.fcmp_ordered(symbol, a[0], b[0])
        return builder.select(true, _VECTOR(1.0), _VECTOR(0.0)), None

    return compare


def _define(operators: list[Any], build: Callable[..., _Parts]) -> None:
    def result(a: Any, b: Any) -> Any:
        lanes = [isinstance(kind, _LanesType) for kind in (a, b)]
        numbers = [isinstance(kind, types.Number | types.Boolean) for kind in (a, b)]
        return _widest(a, b) if any(lanes) and sum(lanes + numbers) == 2 else None

    for function in operators:
        type_callable(function)(lambda context: result)
        lower_builtin(function, _LanesType, types.Any)(_lowering(build))
        lower_builtin(function, types.Number, _LanesType)(_lowering(build))


_define([operator.add, operator.iadd], _add)
_define([operator.sub, operator.isub], _subtract)
_define([operator.mul, operator.imul], _multiply)
_define([operator.truediv], _divide)
_define([operator.lt], _comparison("<"))
_define([operator.gt], _comparison(">"))
type_callable(operator.neg)(lambda context: lambda a: a if isinstance(a, _LanesType) else None)
lower_builtin(operator.neg, _LanesType)(_lowering(_negate))


@intrinsic
def spread(_: Any, value: Any) -> Any:
    """A scalar in every lane."""
    return _widest(value)(value), _lowering(lambda builder, a: a)


@intrinsic
def madd(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a · b + c, in fused steps."""
    return _widest(a, b, c)(a, b, c), _lowering(_multiply)


@intrinsic
def join(_: Any, real: Any, imag: Any) -> Any:
    """Complex lanes from their parts."""
    return _COMPLEX(real, imag), _lowering(lambda builder, a, b: (a[0], b[0]))


@intrinsic
def like(_: Any, model: Any, value: Any) -> Any:
    """`value` as lanes of the kind of `model`: a real model drops the imaginary part."""

    def convert(builder: Any, a: _Parts, b: _Parts) -> _Parts:
        return b[0], a[1] and (b[1] or b[0].type(0.0))

    return model(model, value), _lowering(convert)


@intrinsic
def is_complex(_: Any, value: Any) -> Any:
    """Whether these are complex lanes; a constant of the compiled code."""
    return types.boolean(value), lambda *_: ir.IntType(1)(value == _COMPLEX)


@intrinsic
def conjugate(_: Any, value: Any) -> Any:
    """The complex conjugate."""
    return value(value), _lowering(_conjugate)


@intrinsic
def square(_: Any, value: Any) -> Any:
    """The squared modulus."""
    return _REAL(value), _lowering(_square)


@intrinsic
def size(_: Any, value: Any) -> Any:
    """|real| + |imag|, a cheap stand-in for the modulus."""

    def build(builder: Any, a: _Parts) -> _Parts:
        real = _call(builder, "fabs", a[0])
        return builder.fadd(real, _call(builder, "fabs", a[1])) if a[1] else real, None

    return _REAL(value), _lowering(build)


@intrinsic
def root(_: Any, value: Any) -> Any:
    """The square root of real lanes."""
    return _REAL(_REAL), _lowering(lambda builder, a: (_call(builder, "sqrt", a[0]), None))


@intrinsic
def nearest(_: Any, value: Any) -> Any:
    """Real lanes rounded to whole numbers."""
    return _REAL(_REAL), _lowering(lambda builder, a: (_call(builder, "rint", a[0]), None))


@intrinsic
def where(_: Any, condition: Any, yes: Any, no: Any) -> Any:
    """`yes` in the lanes where a comparison held, and `no` in the others."""

    def build(builder: Any, test: _Parts, a: _Parts, b: _Parts) -> _Parts:
        zero = _VECTOR(0.0)
        true = builder.fcmp_ordered("!=", test[0], zero)
        imag = (a[1] or b[1]) and builder.select(true, a[1] or zero, b[1] or zero)
        return builder.select(true, a[0], b[0]), imag

    return _widest(yes, no)(condition, yes, no), _lowering(build)


@intrinsic
def rough_log2(_: Any, value: Any) -> Any:
    """log₂ of positive lanes to within 0.09, read from their bits."""

    def build(builder: Any, a: _Parts) -> _Parts:
        biased = builder.lshr(builder.bitcast(a[0], _BITS), _BITS(32))
        shifted = builder.bitcast(builder.or_(biased, _BITS(0x41F << 52)), _VECTOR)
        return builder.fsub(shifted, _VECTOR(2.0**32 + 1023)), None

    return _REAL(_REAL), _lowering(build)


@intrinsic
def two_to(_: Any, power: Any) -> Any:
    """2 to a whole power from −1022 to 1023, written straight into the bits."""

    def build(builder: Any, a: _Parts) -> _Parts:
        biased = builder.bitcast(builder.fadd(a[0], _VECTOR(2.0**52 + 1023)), _BITS)
        return builder.bitcast(builder.shl(biased, _BITS(52)), _VECTOR), None

    return _REAL(_REAL), _lowering(build)


@intrinsic
def lane(_: Any, value: Any, index: Any) -> Any:
    """One lane as a scalar."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        real, imag = _parts(context, builder, value, values[0])
        pick = builder.extract_element
        return _whole(builder, (pick(real, values[1]), imag and pick(imag, values[1])))

    return (types.complex128 if value == _COMPLEX else types.float64)(value, types.intp), generate


def _vectors(context: Any, builder: Any, signature: Any, values: Any, step: int) -> list[Any]:
    """Pointers to two vectors in a row, `step` times an index into a contiguous array."""
    if signature.args[0].layout != "C":
        raise TypeError("lanes need a contiguous array")
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    start = builder.gep(data, [builder.mul(values[1], values[1].type(step))])
    vector = _SINGLE if signature.args[0].dtype == types.float32 else _VECTOR
    first = builder.bitcast(start, vector.as_pointer())
    return [first, builder.gep(first, [ir.IntType(32)(1)])]


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """Eight neighbours of a float64 or complex128 array, from a flat index. Nothing is checked."""
    kind = _widest(array.dtype)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        at = _vectors(context, builder, signature, values, 1)
        if kind == _REAL:
            return builder.load(at[0], align=8)
        low, high = (builder.load(pointer, align=8) for pointer in at)
        real, imag = (_shuffle(builder, low, high, list(range(i, SLOT, 2))) for i in (0, 1))
        return _whole(builder, (real, imag))

    return kind(array, types.intp), generate


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """The reverse of `load`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        at = _vectors(context, builder, signature, values, 1)
        real, imag = _parts(context, builder, value, values[2])
        if _widest(array.dtype) == _REAL:
            builder.store(real, at[0], align=8)
            return
        order = [i // 2 + i % 2 * WIDTH for i in range(SLOT)]
        for pointer, half in zip(at, (order[:WIDTH], order[WIDTH:]), strict=True):
            builder.store(_shuffle(builder, real, imag or _VECTOR(0.0), half), pointer, align=8)

    return types.void(array, types.intp, value), generate


@intrinsic
def stash(_: Any, work: Any, slot: Any, value: Any) -> Any:
    """Keep lanes in a numbered slot of a float64 or float32 array, `SLOT` floats to a slot."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        at = _vectors(context, builder, signature, values, SLOT)
        vector = _SINGLE if work.dtype == types.float32 else _VECTOR
        for pointer, part in zip(
            at, _parts(context, builder, value, values[2], vector), strict=True
        ):
            if part:
                builder.store(part, pointer, align=4)

    return types.void(work, types.intp, value), generate


@intrinsic
def fetch(_: Any, work: Any, slot: Any, model: Any) -> Any:
    """What `stash` kept, as real or complex lanes according to `model`."""
    kind = _NARROW if work.dtype == types.float32 else _widest(model)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        real, imag = _vectors(context, builder, signature, values, SLOT)
        second = None if kind == _REAL else builder.load(imag, align=4)
        return _whole(builder, (builder.load(real, align=4), second))

    return kind(work, types.intp, model), generate
