"""Writes the coefficients of the math library. Needs mpmath, and a few minutes.

python scripts/fit-polynomials.py && npx biome format --write src/passes/legalize
"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Callable

import mpmath as mp
from mpmath import exp, log, pi, sqrt

mp.mp.dps = 70
OUTPUT = Path(__file__).parent.parent / "src/passes/legalize/math/coefficients.ts"
PRECISION = {"f32": 24, "f64": 53}
GRID_POINTS = 400


@dataclass
class Fit:
    """A polynomial or a ratio of two, whose distance from `target` on [low, high], times `weight`, is within `ulps`."""

    summary: str
    low: float
    high: float
    target: Callable
    weight: Callable
    ulps: float = 0.3
    rational: bool = False


def relative(summary, low, high, target, ulps=0.3):
    return Fit(summary, low, high, target, lambda t: 1 / target(t), ulps)


def absolute(summary, low, high, target):
    return Fit(summary, low, high, target, lambda t: 1)


def odd(name, function, bound, ulps=0.3):
    """function(x) = x + x^3 P(x^2)."""
    return Fit(
        f"{name}(x) = x + x^3 P(x^2), for |x| <= {bound:.4g}",
        0,
        bound**2,
        lambda z: (function(sqrt(z)) / sqrt(z) - 1) / z,
        lambda z: z * sqrt(z) / function(sqrt(z)),
        ulps,
    )


def sigmoid(name, function, bound):
    summary = f"{name}(x) = x P(x^2) / Q(x^2), for |x| <= {bound}"
    return replace(relative(summary, 0, bound**2, lambda z: function(sqrt(z)) / sqrt(z), 0.5), rational=True)


def erfcx(x):
    return mp.erfc(x) * exp(x * x)


def inverse_erf(w):
    """erfinv(x) / x, where w = -log(1 - x^2)."""
    x = sqrt(-mp.expm1(-w))
    return mp.findroot(lambda y: log(mp.erfc(y)) + w + log(1 + x), sqrt(w)) / x


def stirling_tail(x):
    return mp.loggamma(x) - (x - 0.5) * log(x) + x - log(2 * pi) / 2


def hankel(order, x):
    """P + iQ in Hankel's form of the Bessel functions."""
    return sqrt(2 * x / pi) * exp(-1j * x) * mp.besselk(order, -1j * x) * exp(-1j * pi / 4)


def bessel_fits(n):
    def regular_y(z):
        x = sqrt(z)
        return (mp.bessely(n, x) - 2 / pi * (log(x) * mp.besselj(n, x) - n / x)) / x**n

    power = "x " * n
    return {
        f"nearJ{n}": absolute(
            f"J{n}(x) = {power}P(x^2), for x <= 3", 0, 9, lambda z: mp.besselj(n, sqrt(z)) / sqrt(z) ** n
        ),
        f"nearY{n}": absolute(
            f"Y{n}(x) = (log(x) J{n}(x){' - 1 / x' * n}) 2 / pi + {power}P(x^2), for x <= 3", 0, 9, regular_y
        ),
        f"hankelP{n}": absolute(
            f"Hankel's P of order {n}, in 1 / x, for x >= 3", 0, 1 / 3, lambda u: hankel(n, 1 / u).real
        ),
        f"hankelQ{n}": absolute(
            f"Hankel's Q of order {n}, in 1 / x, for x >= 3", 0, 1 / 3, lambda u: hankel(n, 1 / u).imag
        ),
        f"nearI{n}": relative(
            f"I{n}(x) = {power}P(x^2), for x <= 8", 0, 64, lambda z: mp.besseli(n, sqrt(z)) / sqrt(z) ** n
        ),
        f"farI{n}": relative(
            f"I{n}(x) = P(1 / x - 1/16) e^x / sqrt(x), for x >= 8",
            -1 / 16,
            1 / 16,
            lambda t: (lambda x: mp.besseli(n, x) * exp(-x) * sqrt(x))(1 / (t + 1 / 16)),
        ),
    }


def fits(single):
    log_range = (0.5**0.5 - 1, 2**0.5 - 1)
    return {
        "exp": Fit(
            "e^r = 1 + r P(r), for r from 0 to log 2",
            -1e-5,
            0.6932,
            lambda r: mp.expm1(r) / r,
            lambda r: r / exp(r),
            1.6 if single else 0.3,
        ),
        "exp2": Fit(
            "2^r = 1 + r P(r), for r from 0 to 1",
            0,
            1,
            lambda r: (2**r - 1) / r,
            lambda r: r / 2**r,
            1.6 if single else 0.3,
        ),
        "expm1": Fit(
            "e^r - 1 = r + r^2 P(r), for |r| <= log(2) / 2",
            -0.347,
            0.347,
            lambda r: (mp.expm1(r) - r) / r**2,
            lambda r: r * r / mp.expm1(r),
        ),
        "log1p": Fit(
            "log(1 + f) = f + f^2 P(f), for 1 + f within a factor of sqrt(2) of 1",
            *log_range,
            lambda f: (mp.log1p(f) - f) / f**2,
            lambda f: f * f / mp.log1p(f),
            0.7,
        ),
        "atanh": odd("atanh", mp.atanh, 0.1716, 0.005),
        "sin": odd("sin", mp.sin, 0.787),
        "cos": Fit(
            "cos(x) = 1 + x^2 P(x^2), for |x| <= 0.787",
            0,
            0.787**2,
            lambda z: (mp.cos(sqrt(z)) - 1) / z,
            lambda z: z / mp.cos(sqrt(z)),
            0.7,
        ),
        "asin": odd("asin", mp.asin, 0.5),
        "atan": odd("atan", mp.atan, 1),
        "sinh": odd("sinh", mp.sinh, 1),
        "tanh": sigmoid("tanh", mp.tanh, 9 if single else 19),
        "erf": sigmoid("erf", mp.erf, 3.875 if single else 6),
        "erfcx": relative(
            "erfcx(x) = P((x - 2) / (x + 2)) / (x + 1/2), for x >= 0",
            -1,
            1,
            lambda t: (lambda x: erfcx(x) * (x + 0.5))(2 * (1 + t) / (1 - t)),
        ),
        "centralErfinv": relative(
            "erfinv(x) = x P(w - 2.5), for w = -log(1 - x^2) <= 5", -2.5, 2.5, lambda t: inverse_erf(t + 2.5)
        ),
        "tailErfinv": relative(
            "erfinv(x) = x sqrt(w) P(w^(-1/4) - 7/16), for w = -log(1 - x^2) >= 5",
            -0.125 if single else -0.247,
            0.232,
            lambda t: inverse_erf((t + 7 / 16) ** -4) * (t + 7 / 16) ** 2,
        ),
        "lgamma": relative("lgamma(2 + t) = t P(t), for |t| <= 1/2", -0.5, 0.5, lambda t: mp.loggamma(2 + t) / t),
        "stirling": Fit(
            "lgamma(x) = (x - 1/2) log(x) - x + log(2 pi) / 2 + P(1 / x^2) / x, for x >= 6.5",
            0,
            1 / 6.5**2,
            lambda z: stirling_tail(1 / sqrt(z)) / sqrt(z),
            sqrt,
        ),
        **bessel_fits(0),
        **bessel_fits(1),
    }


def to_bits(value, precision):
    with mp.workprec(precision):
        return +value


def evaluate(coefficients, t):
    return mp.polyval(coefficients[::-1], t)


def errors(p, q, samples):
    return [(evaluate(p, t) / evaluate(q, t) - y) * w for t, y, w in samples]


def alternating_peaks(error, count):
    """The indices of the largest error in each run of one sign."""
    peaks = []
    for i, e in enumerate(error):
        if not peaks or (e > 0) != (error[peaks[-1]] > 0):
            peaks.append(i)
        elif abs(e) > abs(error[peaks[-1]]):
            peaks[-1] = i
    while len(peaks) > count:
        peaks.pop(0 if abs(error[peaks[0]]) < abs(error[peaks[-1]]) else -1)
    return peaks


def remez(samples, p_terms, q_terms):
    """The minimax P / Q on the samples, with Q(0) = 1, by Remez's exchange."""
    count = p_terms + q_terms
    peaks, q = [(2 * i + 1) * len(samples) // (2 * count) for i in range(count)], [1]
    for _ in range(12):
        chosen = [samples[i] for i in peaks]
        # The levelled error is multiplied by Q, so the Q of the round before stands in for it.
        for _ in range(1 if q_terms == 1 else 4):
            rows = [
                [t**j for j in range(p_terms)]
                + [-y * t**j for j in range(1, q_terms)]
                + [(-1) ** i * evaluate(q, t) / w]
                for i, (t, y, w) in enumerate(chosen)
            ]
            solution = list(mp.lu_solve(rows, [y for _, y, _ in chosen]))
            p, q = solution[:p_terms], [mp.mpf(1), *solution[p_terms:-1]]
        previous, peaks = peaks, alternating_peaks(errors(p, q, samples), count)
        if peaks == previous or len(peaks) < count:
            break
    return p, q


def shortest(fit, precision):
    angles = [pi * (i + 0.5) / GRID_POINTS for i in range(GRID_POINTS)]
    points = [fit.low + (mp.mpf(fit.high) - fit.low) * (1 - mp.cos(angle)) / 2 for angle in angles]
    samples = [(t, fit.target(t), abs(fit.weight(t))) for t in points]
    terms = 2
    while True:
        p, q = remez(samples, terms, terms if fit.rational else 1)
        excess = max(map(abs, errors(p, q, samples))) * 2**precision / fit.ulps
        if excess <= 1:
            return [[to_bits(c, precision) for c in polynomial] for polynomial in (p, q)]
        terms += 1 + int(mp.log10(excess) / 6)


def pieces(value, widths):
    """Floats of these numbers of bits, whose sum is close to the value."""
    parts = []
    for width in widths:
        parts.append(to_bits(value - sum(parts), width))
    return parts


def literal(value, precision):
    """The shortest decimal that rounds to the value."""
    if precision == 53:
        return repr(float(value))
    return next(
        text for digits in range(1, 10) if to_bits(mp.mpf(text := f"{float(value):.{digits}g}"), precision) == value
    )


def tables(single, precision):
    yield (
        "ln2",
        "log 2 as a sum, whose first term has an exact product with any exponent",
        pieces(log(2), [precision - (9 if single else 12), precision]),
    )
    yield (
        "log2Of10",
        "log2(10) as a sum, whose first term has half the precision",
        pieces(log(10, 2), [precision // 2, precision]),
    )
    yield "twoLog2E", "2 / log 2, in the same way", pieces(2 / log(2), [precision // 2, precision])
    yield (
        "halfPi",
        "pi / 2 as a sum, whose leading terms have half the precision",
        pieces(pi / 2, [precision // 2] * 3 + [precision]),
    )
    for name, fit in fits(single).items():
        p, q = shortest(fit, precision)
        yield name, fit.summary, p
        if fit.rational:
            yield f"{name}Divisor", "Its Q", q


def main():
    lines = [
        "// Written by scripts/fit-polynomials.py. Polynomials are minimax fits, with the constant term first.",
        "",
    ]
    for format_name, precision in PRECISION.items():
        single = format_name == "f32"
        lines.append(f"export const {format_name.upper()}_COEFFICIENTS{'' if single else ': Coefficients'} = {{")
        for name, summary, values in tables(single, precision):
            print(format_name, name, len(values), flush=True)
            lines += [f"/** {summary}. */"] * single + [
                f"{name}: [{', '.join(literal(v, precision) for v in values)}],"
            ]
        lines += ["};", ""] + ["export type Coefficients = typeof F32_COEFFICIENTS;", ""] * single
    with mp.workprec(1400):
        lines += [
            "/** The first 1280 bits of 1 / (2 pi) after the point. */",
            f"export const TURNS_PER_RADIAN = {hex(int(2**1279 / pi))}n;",
            "",
        ]
    OUTPUT.write_text("\n".join(lines))


if __name__ == "__main__":
    main()
