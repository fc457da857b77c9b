"""Vector code for one snapshot at one frequency, unrolled for the array's count of elements.

The rows of a triangle are too short for Numba's loop vectoriser. `elements` is a tuple with an item
for each element, which makes the count a constant of the compiled code. Arrays are contiguous
float32, with real and imaginary parts in turn. Indices are flat, and nothing is checked.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from seaduct.acoustics.simd import intrinsic

_FLOATS = 8  # in a vector
_FLAGS = ("contract", "nsz")


def _vector(width: int) -> Any:
    return ir.VectorType(ir.FloatType(), width)


def _pick(builder: Any, vector: Any, order: list[int]) -> Any:
    picks = ir.Constant(ir.VectorType(ir.IntType(32), len(order)), order)
    return builder.shuffle_vector(vector, vector, picks)


def _repeat(builder: Any, scalar: Any, width: int) -> Any:
    one = builder.insert_element(_vector(1)(None), scalar, ir.IntType(32)(0))
    return _pick(builder, one, [0] * width)


def _start(context: Any, builder: Any, signature: Any, values: Any, argument: int) -> Any:
    """A pointer into the array that is this argument, at the index that is the next."""
    array = context.make_array(signature.args[argument])(context, builder, values[argument])
    return builder.gep(array.data, [values[argument + 1]])


def _at(builder: Any, start: Any, offset: int, kind: Any) -> Any:
    return builder.bitcast(builder.gep(start, [ir.IntType(64)(offset)]), kind.as_pointer())


@intrinsic
def power(_: Any, parts: Any, index: Any, elements: Any) -> Any:
    """Σ |pⱼ|² of the snapshot at `index`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind, real = _vector(2 * elements.count), ir.FloatType()
        start = _start(context, builder, signature, values, 0)
        snapshot = builder.load(_at(builder, start, 0, kind), align=4)
        add = cgutils.get_or_insert_function(
            builder.module,
            ir.FunctionType(real, [real, kind]),
            f"llvm.vector.reduce.fadd.v{kind.count}f32",
        )
        squares = builder.fmul(snapshot, snapshot)
        return builder.call(add, [real(0), squares], fastmath=("reassoc", "nsz"))

    return types.float32(parts, types.intp, elements), generate


@intrinsic
def triangle(_: Any, parts: Any, index: Any, scale: Any, out: Any, to: Any, elements: Any) -> Any:
    """Write scale · pⱼ pₖ* for j ≤ k, column by column, from index `to`.

    A column's last vector runs over into the next column, which then overwrites the excess.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        source, target = (_start(context, builder, signature, values, at) for at in (0, 3))
        pieces = []  # some elements' scale · p, and −i times that
        for offset in range(0, 2 * elements.count, _FLOATS):
            width = min(_FLOATS, 2 * elements.count - offset)
            plain = builder.load(_at(builder, source, offset, _vector(width)), align=4)
            plain = builder.fmul(plain, _repeat(builder, values[2], width))
            swapped = _pick(builder, plain, [at ^ 1 for at in range(width)])
            pieces.append((plain, builder.fmul(swapped, plain.type([1.0, -1.0] * (width // 2)))))
        for k in range(elements.count):
            factors = [
                builder.load(_at(builder, source, 2 * k + i, ir.FloatType())) for i in (0, 1)
            ]
            for offset, piece in zip(range(0, 2 * k + 2, _FLOATS), pieces, strict=False):
                terms = (
                    builder.fmul(vector, _repeat(builder, factor, vector.type.count), flags=_FLAGS)
                    for vector, factor in zip(piece, factors, strict=True)
                )
                place = _at(builder, target, k * (k + 1) + offset, piece[0].type)
                builder.store(builder.fadd(*terms, flags=_FLAGS), place, align=4)

    return types.void(parts, types.intp, types.float32, out, types.intp, elements), generate
