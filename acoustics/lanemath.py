"""Elementary functions of lanes, written as polynomials so that they stay vector code."""

import math
from typing import TypeVar

import numpy as np

from seaduct.acoustics.checks import Floats
from seaduct.acoustics.jit import hot, inline
from seaduct.acoustics.simd import (
    WIDTH,
    Lanes,
    join,
    lane,
    nearest,
    root,
    size,
    spread,
    square,
    two_to,
    where,
)

Real = TypeVar("Real", float, Floats)

LANES = np.arange(float(WIDTH))  # load it for each lane's own number

_EXP = tuple(1 / math.factorial(n) for n in range(11, -1, -1))
_COS = tuple((-1) ** n / math.factorial(2 * n) for n in range(9, -1, -1))
_SIN = tuple((-1) ** n / math.factorial(2 * n + 1) for n in range(9, -1, -1))


@inline
def larger(a: Lanes, b: Lanes) -> Lanes:
    """The larger of two values in each lane."""
    return where(a > b, a, b)


@inline
def total(value: Lanes) -> Lanes:
    """The sum over the lanes, as a scalar."""
    result = lane(value, 0)
    for index in range(1, WIDTH):
        result += lane(value, index)
    return result


@inline
def peak(value: Lanes) -> float:
    """The largest lane that is not NaN."""
    result = -math.inf
    for index in range(WIDTH):
        result = lane(value, index) if lane(value, index) > result else result
    return result


@inline
def cubic_weights(at: Real) -> tuple[Real, Real, Real, Real]:
    """The weights of the values at 0, 1, 2 and 3 in the cubic through them."""
    b, c, d = at - 1, at - 2, at - 3
    return -b * c * d / 6, at * c * d / 2, -at * b * d / 2, at * b * c / 6


@inline
def _polynomial(coefficients: tuple[float, ...], x: Lanes) -> Lanes:
    result = spread(coefficients[0])
    for index in range(1, len(coefficients)):
        result = result * x + coefficients[index]
    return result


@hot
def real_exp(x: Lanes) -> Lanes:
    """exp of real lanes; e⁻³⁰⁰ stands for anything smaller, so that products stay normal."""
    x = larger(x, -300.0)
    power = nearest(x * (1 / math.log(2)))
    return _polynomial(_EXP, x - power * math.log(2)) * two_to(power)


@hot
def travel(phase: Lanes) -> Lanes:
    """exp(−i · phase) of complex lanes."""
    turns = phase.real * (0.5 / math.pi)
    half = (turns - nearest(turns)) * math.pi
    cos = _polynomial(_COS, half * half)
    sin = _polynomial(_SIN, half * half) * half
    return join(cos * cos - sin * sin, -2.0 * sin * cos) * real_exp(phase.imag)


@hot
def right_root(z: Lanes) -> Lanes:
    """The square root of complex lanes whose real part is not negative."""
    long = root(0.5 * (root(square(z)) + size(z.real)) + 1e-300)
    short = 0.5 * z.imag / long
    return where(
        z.real > 0.0, join(long, short), join(size(short), where(short < 0.0, -long, long))
    )


@inline
def decay_root(z: Lanes) -> Lanes:
    """The root γ that makes exp(−γz) decay or travel down: its angle is from −45° to 135°."""
    result = right_root(z)
    return where(result.real + result.imag < 0.0, -result, result)


@inline
def travel_root(z: Lanes) -> Lanes:
    """The root k that makes exp(−ikr) travel out or decay: its angle is from −135° to 45°."""
    result = right_root(z)
    return where(result.real < result.imag, -result, result)
