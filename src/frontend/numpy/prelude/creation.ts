/** New arrays, and elementwise functions that are no ufuncs here. */
export const CREATION = `
def array(object, dtype=None, copy=True):
    return asarray(object, dtype).copy() if copy else asarray(object, dtype)

def astype(x, dtype, copy=True):
    converted = _scalar_of(x, dtype)
    return converted if copy or converted.dtype != x.dtype else x

def ascontiguousarray(a, dtype=None):
    a = asarray(a, dtype)
    return a if _is_contiguous(a) else a.copy()

def full(shape, fill_value, dtype=None):
    return broadcast_to(asarray(fill_value, dtype), shape).copy()

def zeros(shape, dtype=None):
    return full(shape, 0, dtype or float64)

def ones(shape, dtype=None):
    return full(shape, 1, dtype or float64)

def full_like(a, fill_value, dtype=None, shape=None):
    a = asarray(a)
    return full(a.shape if shape is None else shape, fill_value, dtype or a.dtype)

def zeros_like(a, dtype=None, shape=None):
    return full_like(a, 0, dtype, shape)

def ones_like(a, dtype=None, shape=None):
    return full_like(a, 1, dtype, shape)

def empty_like(a, dtype=None, shape=None):
    a = asarray(a)
    return empty(a.shape if shape is None else shape, dtype or a.dtype)

def arange(start=0, stop=None, step=1, dtype=None):
    if stop is None:
        start, stop = 0, start
    assert step != 0, "the step of np.arange cannot be zero"
    steps = _iota(builtins.max(0, int(-((start - stop) // step))))
    kind = result_type(int64, start, stop, step)
    if kind.kind != "f":
        return (steps.astype(kind) * step + start).astype(dtype or kind)
    first, second = asarray(start, dtype or kind), asarray(start + step, dtype or kind)
    return first + steps.astype(first.dtype) * (second - first)

def linspace(start, stop, num=50, endpoint=True, dtype=None):
    kind = result_type(1.0, start, stop)
    steps = _iota(num)
    values = steps.astype(kind) * ((stop - start) / builtins.max(1, num - 1 if endpoint else num)) + start
    if endpoint and num > 1:
        values = where(steps == num - 1, stop, values)
    return (values if result_type(dtype or kind).kind == "f" else floor(values)).astype(dtype or kind)

def eye(N, M=None, k=0, dtype=None):
    return (_iota(N)[:, None] + k == _iota(N if M is None else M)).astype(dtype or float64)

def identity(n, dtype=None):
    return eye(n, dtype=dtype)

def tri(N, M=None, k=0, dtype=None):
    return (_iota(N)[:, None] + k >= _iota(N if M is None else M)).astype(dtype or float64)

def tril(m, k=0):
    return where(tri(m.shape[-2], m.shape[-1], k, bool_), m, m.dtype.type(0))

def triu(m, k=0):
    return where(tri(m.shape[-2], m.shape[-1], k - 1, bool_), m.dtype.type(0), m)

def meshgrid(*xi, indexing="xy"):
    order = list(range(len(xi)))
    if indexing == "xy" and len(xi) > 1:
        order[0], order[1] = 1, 0
    lines = [reshape(x, [-1 if axis == at else 1 for axis in range(len(xi))]) for x, at in zip(xi, order)]
    return tuple(line.copy() for line in broadcast_arrays(*lines))

def copyto(dst, src):
    dst[...] = src

def _fill(a, value):
    a[...] = value

def _called_type(value, dtype):
    return _scalar_of(float(value) if isinstance(value, str) else value, dtype)

def issubdtype(arg1, arg2):
    return dtype(arg1).kind in arg2 if arg2 in (floating, integer, signedinteger, unsignedinteger, number) else dtype(arg1) == arg2

def isscalar(element):
    return not isinstance(element, (ndarray, list, tuple))

def indices(dimensions, dtype=int64):
    return stack(meshgrid(*[arange(n, dtype=dtype) for n in dimensions], indexing="ij"))

def fromfunction(function, shape, dtype=float64):
    return function(*indices(shape, dtype))

def _item(a):
    return _python(a)

def clip(a, a_min=None, a_max=None, out=None, min=None, max=None):
    a = asarray(a)
    low, high = min if a_min is None else a_min, max if a_max is None else a_max
    if a.dtype.kind in "iu":
        low = builtins.max(low, iinfo(a.dtype).min) if isinstance(low, int) else low
        high = builtins.min(high, iinfo(a.dtype).max) if isinstance(high, int) else high
    a = a.copy() if low is None else maximum(a, low)
    return _deliver(a if high is None else minimum(a, high), out)

def round(a, decimals=0):
    a = asarray(a)
    if a.dtype.kind != "f" and decimals >= 0:
        return a.copy()
    scale = 10.0 ** builtins.abs(decimals)
    return (rint(a * scale) / scale if decimals >= 0 else rint(a / scale) * scale).astype(a.dtype)

def square(x):
    x = asarray(x)
    return multiply(x, x, dtype=int8 if x.dtype.kind == "b" else None)

def reciprocal(x):
    assert result_type(x).kind == "f", "np.reciprocal of integers is not supported"
    return divide(1, x)

def divmod(x1, x2):
    return floor_divide(x1, x2), remainder(x1, x2)

def logical_not(x):
    return ~astype(x, bool_)

def logical_and(x1, x2):
    return astype(x1, bool_) & astype(x2, bool_)

def logical_or(x1, x2):
    return astype(x1, bool_) | astype(x2, bool_)

def logical_xor(x1, x2):
    return astype(x1, bool_) ^ astype(x2, bool_)

def logaddexp(x1, x2):
    return where(equal(x1, x2), x1 + math.log(2), maximum(x1, x2) + log1p(exp(-absolute(x1 - x2))))

def heaviside(x1, x2):
    return where(equal(x1, 0), x2, maximum(sign(x1), 0))

def deg2rad(x):
    return multiply(x, pi / 180)

def rad2deg(x):
    return multiply(x, 180 / pi)

def nan_to_num(x, nan=0.0, posinf=None, neginf=None):
    if x.dtype.kind != "f":
        return x.copy()
    high = finfo(x.dtype).max if posinf is None else posinf
    low = finfo(x.dtype).min if neginf is None else neginf
    return where(isnan(x), nan, where(x == inf, high, where(x == -inf, low, x)))

def isclose(a, b, rtol=1e-5, atol=1e-8):
    return (absolute(a - b) <= atol + rtol * absolute(b)) & isfinite(b) | equal(a, b)

def select(condlist, choicelist, default=0):
    for condition, choice in reversed(list(zip(condlist, choicelist))):
        default = where(condition, choice, default)
    return default

def float_power(x1, x2):
    return power(x1, x2, dtype=float64)

def signbit(x):
    return less(copysign(1, x), 0) if result_type(x).kind == "f" else less(x, 0)

def sinc(x):
    angle = pi * where(equal(x, 0), 1e-20, x)
    return sin(angle) / angle

def polyval(p, x):
    y = zeros_like(x)
    for coefficient in asarray(p):
        y = y * x + coefficient
    return y

def _erf(x):
    return erf(x, dtype=result_type(float32, asarray(x)))

def _erfc(x):
    return erfc(x, dtype=result_type(float32, asarray(x)))
`;
