/** The functions of `libdevice` that give an fp32 rounded down, up or toward zero. They work on integers, so exactly. */
const SHARED = `
def _single(x):
    x = tl.to_tensor(x)
    tl.static_assert(x.dtype == tl.float32, f"directed rounding takes fp32, but is given {x.dtype}")
    return x

def _unpack(x):
    "A finite x as its sign, and its size digits * 2 ** exponent."
    width: tl.constexpr = x.dtype.fp_mantissa_width
    bits = x.to(tl.get_int_dtype(x.dtype.primitive_bitwidth, True), bitcast=True)
    field = ((bits >> width) & (2 * x.dtype.exponent_bias + 1)).to(tl.int32)
    digits = (bits & ((1 << width) - 1)).to(tl.uint64) | ((field > 0).to(tl.uint64) << width)
    return bits < 0, digits, tl.maximum(field, 1) - (x.dtype.exponent_bias + width)

def _top_bit(digits):
    return 63 - libdevice.clz(digits.to(tl.int64))

def _shifted_right(digits, count):
    "Also says whether any ones fell off. A negative count shifts left."
    right, left = tl.minimum(tl.maximum(count, 0), 63), tl.minimum(tl.maximum(-count, 0), 63)
    kept = digits >> right
    return kept << left, kept << right != digits

def _pack(negative, digits, exponent, direction):
    shift = tl.maximum(_top_bit(digits) - 23, -149 - exponent)
    kept, inexact = _shifted_right(digits, shift)
    outward = negative if direction == "rd" else ~negative if direction == "ru" else negative & False
    # The leading one of the digits adds to the exponent's field, as does a carry out of them.
    size = (tl.minimum(exponent + shift + 149, 255).to(tl.uint32) << 23) + kept.to(tl.uint32) + (inexact & outward)
    size = tl.where(digits == 0, 0, tl.minimum(size, outward.to(tl.uint32) + 0x7F7FFFFF))
    return (size | (negative.to(tl.uint32) << 31)).to(tl.float32, bitcast=True)

def _aligned(digits, exponent, common):
    "The lowest bit stands for all that fell off, which is enough to round by."
    kept, inexact = _shifted_right(digits, common - exponent)
    return (kept | inexact).to(tl.int64)

def _fma(x, y, z, direction):
    x, y, z = _single(x), _single(y), _single(z)
    (x_negative, a, i), (y_negative, b, j), (z_negative, c, k) = _unpack(x), _unpack(y), _unpack(z)
    negative, product = x_negative ^ y_negative, a * b
    top = tl.maximum(tl.where(product == 0, -999, i + j + _top_bit(product)), tl.where(c == 0, -999, k + _top_bit(c)))
    p, q = _aligned(product, i + j, top - 61), _aligned(c, k, top - 61)
    total = tl.where(negative, -p, p) + tl.where(z_negative, -q, q)
    zero_is_negative = negative | z_negative if direction == "rd" else negative & z_negative
    exact = _pack(tl.where(total == 0, zero_is_negative, total < 0), tl.abs(total).to(tl.uint64), top - 61, direction)
    finite = libdevice.finitef(x) & libdevice.finitef(y)
    return tl.where(finite, tl.where(libdevice.finitef(z), exact, z), x * y + z)

def _negated(x):
    "Unlike -x, it turns 0.0 into -0.0."
    return (_single(x).to(tl.uint32, bitcast=True) ^ 0x80000000).to(tl.float32, bitcast=True)

def _sqrt(x, direction):
    root = tl.sqrt_rn(_single(x))
    # Rounded up, even the smallest positive difference is not zero.
    if direction == "ru":
        step = (libdevice.float_as_int(_fma(root, -root, x, "ru")) > 0).to(tl.int32)
    else:
        step = -(libdevice.float_as_int(_fma(root, root, -x, "ru")) > 0).to(tl.int32)
    stepped = libdevice.int_as_float(libdevice.float_as_int(root) + step)
    return tl.where((root > 0) & libdevice.finitef(root), stepped, root)

def _from_integer(x, dtype, direction):
    x = tl.cast(x, dtype)
    return _pack(x < 0, tl.abs(x.to(tl.int64) if dtype.is_int_signed() else x).to(tl.uint64), 0, direction)

def _from_double(x, direction):
    x = tl.cast(x, tl.float64)
    return tl.where(libdevice.isfinited(x), _pack(*_unpack(x), direction), x.to(tl.float32))
`;

const C_INTEGERS = { int: "int32", uint: "uint32", ll: "int64", ull: "uint64" };

/** Adding a zero of this sign changes no product, not even a zero. */
const neutralZero = (direction: string): string => (direction === "rd" ? "0.0" : "_negated(0.0)");

const functionsFor = (direction: string): string[] => [
  `add_${direction}(x, y): return _fma(x, 1.0, y, "${direction}")`,
  `sub_${direction}(x, y): return _fma(y, -1.0, x, "${direction}")`,
  `mul_${direction}(x, y): return _fma(x, y, ${neutralZero(direction)}, "${direction}")`,
  `fma_${direction}(x, y, z): return _fma(x, y, z, "${direction}")`,
  `sqrt_${direction}(x): return _sqrt(x, "${direction}")`,
  `double2float_${direction}(x): return _from_double(x, "${direction}")`,
  ...Object.entries(C_INTEGERS).map(
    ([name, type]) => `${name}2float_${direction}(x): return _from_integer(x, tl.${type}, "${direction}")`,
  ),
];

export const DIRECTED_ROUNDING = [SHARED, ...["rd", "ru", "rz"].flatMap(functionsFor)].join("\ndef ");
