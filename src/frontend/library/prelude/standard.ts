/** The everyday functions of `tl` that can be written in Triton itself. */
export const STANDARD = `
def cdiv(x, div):
    return (x + (div - 1)) // div

def zeros(shape, dtype):
    return tl.full(shape, 0, dtype)

def zeros_like(input):
    return tl.full(input.shape, 0, input.dtype)

def ravel(x, can_reorder=False):
    return tl.reshape(x, x.numel)

def interleave(a, b):
    pairs = tl.join(a, b)
    if len(pairs.shape) > 1:
        pairs = tl.reshape(pairs, *pairs.shape[:-2], pairs.shape[-2] * 2)
    return pairs

def sigmoid(x):
    return 1 / (1 + tl.exp(-x))

def softmax(x, dim=None, keep_dims=False, ieee_rounding=False):
    weights = tl.exp(x - tl.max(x, dim or 0, keep_dims=True))
    return tl.fdiv(weights, tl.sum(weights, dim or 0, keep_dims=True), ieee_rounding)

def swizzle2d(i, j, size_i, size_j, size_g):
    # Walks down the columns of each band of size_g rows; the last band may be lower.
    place = i * size_j + j
    top = place // (size_g * size_j) * size_g
    height = tl.minimum(size_i - top, size_g)
    place %= size_g * size_j
    return top + place % height, place // height

def _positions(like, axis):
    "The index of each lane of a tile along one of its axes."
    others: tl.constexpr = [other for other in range(len(like.shape)) if other != axis % len(like.shape)]
    return tl.arange(0, like.shape[axis]).expand_dims(others).broadcast_to(like.shape)

def _add(a, b):
    return a + b

def _multiply(a, b):
    return a * b

def _xor(a, b):
    return a ^ b

def _or(a, b):
    return a | b

def _without_bfloat16(x):
    return x.to(tl.float32) if x.dtype == tl.bfloat16 else x

def _summand(x, dtype):
    if dtype is not None:
        return x.to(dtype)
    if x.dtype.is_int() and x.dtype.primitive_bitwidth < 32:
        return x.to(tl.get_int_dtype(32, x.dtype.is_int_signed()))
    return x

def sum(input, axis=None, keep_dims=False, dtype=None):
    return tl.reduce(_summand(input, dtype), axis, _add, keep_dims)

def xor_sum(input, axis=None, keep_dims=False):
    return tl.reduce(input, axis, _xor, keep_dims)

def reduce_or(input, axis=None, keep_dims=False):
    return tl.reduce(input, axis, _or, keep_dims)

def cumsum(input, axis=0, reverse=False, dtype=None):
    return tl.associative_scan(_summand(_without_bfloat16(input), dtype), axis, _add, reverse)

def cumprod(input, axis=0, reverse=False, dtype=None):
    return tl.associative_scan(_without_bfloat16(input) if dtype is None else input.to(dtype), axis, _multiply, reverse)

def _first_of(a_wins, a, i, b, j):
    keep_a = a_wins | (a == b) & (i < j)
    return tl.where(keep_a, a, b), tl.where(keep_a, i, j)

def _first_largest(a, i, b, j):
    return _first_of(a > b, a, i, b, j)

def _first_smallest(a, i, b, j):
    return _first_of(a < b, a, i, b, j)

def _extremum(x, axis, keep_dims, pick):
    if x.dtype.primitive_bitwidth < 32:
        x = x.to(tl.float32 if x.dtype.is_floating() else tl.int32)
    return tl.reduce(x, axis, pick, keep_dims)

def _extremum_and_index(x, axis, keep_dims, pick):
    indices = tl.arange(0, x.numel).reshape(x.shape) if axis is None else _positions(x, axis)
    return tl.reduce((_without_bfloat16(x), indices), axis, pick, keep_dims)

def max(input, axis=None, return_indices=False, return_indices_tie_break_left=True, keep_dims=False):
    if return_indices:
        return _extremum_and_index(input, axis, keep_dims, _first_largest)
    return _extremum(input, axis, keep_dims, tl.maximum)

def min(input, axis=None, return_indices=False, return_indices_tie_break_left=True, keep_dims=False):
    if return_indices:
        return _extremum_and_index(input, axis, keep_dims, _first_smallest)
    return _extremum(input, axis, keep_dims, tl.minimum)

def argmax(input, axis, tie_break_left=True, keep_dims=False):
    return _extremum_and_index(input, axis, keep_dims, _first_largest)[1]

def argmin(input, axis, tie_break_left=True, keep_dims=False):
    return _extremum_and_index(input, axis, keep_dims, _first_smallest)[1]
`;
