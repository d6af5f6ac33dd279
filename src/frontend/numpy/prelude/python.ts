/** What Python's own functions do when they are given an array or a run-time number. `_py_NAME` stands for `NAME`. */
export const PYTHON = `
def _py_len(a):
    assert a.ndim > 0, "a scalar has no length"
    return a.shape[0]

def _py_item(items, index):
    item = items[0]
    for at in range(1, len(items)):
        item = _pick((index == at) | (index == at - len(items)), items[at], item)
    return item

def _py_abs(x):
    return _operator("absolute", x)

def _py_bool(x):
    return _python(astype(x, bool_))

def _py_int(x):
    return _python(astype(x, int64))

def _py_float(x):
    return _python(_as_python_float(x))

def _py_round(x, ndigits=None):
    return _py_int(rint(x) if x.dtype.kind == "f" else x) if ndigits is None else round(x, ndigits)

def _py_min(*items):
    best, *others = items[0] if len(items) == 1 else items
    for other in others:
        best = _pick(other < best, other, best) if result_type(best, other).kind == "f" else _operator("minimum", best, other)
    return best

def _py_max(*items):
    best, *others = items[0] if len(items) == 1 else items
    for other in others:
        best = _pick(other > best, other, best) if result_type(best, other).kind == "f" else _operator("maximum", best, other)
    return best

def _py_any(items):
    return _py_bool(any(items) if _is_array(items) else _py_max([astype(item, bool_) for item in items]))

def _py_all(items):
    return _py_bool(all(items) if _is_array(items) else _py_min([astype(item, bool_) for item in items]))

def _py_math(name, *operands):
    return _operator(name, *[_py_float(x) for x in operands])

def _py_math_log(x, base=None):
    return _py_math("log", x) if base is None else _py_math("log", x) / math.log(base)

def _py_math_floor(x):
    return _py_int(floor(x))

def _py_math_ceil(x):
    return _py_int(ceil(x))

def _py_math_trunc(x):
    return _py_int(x)

def _py_math_radians(x):
    return _py_float(x) * (pi / 180)

def _py_math_degrees(x):
    return _py_float(x) * (180 / pi)

def _py_math_isqrt(n):
    root = int(math.sqrt(n))
    return root - (root * root > n) + ((root + 1) * (root + 1) <= n)

def _py_math_gcd(a, b):
    a, b = builtins.abs(_py_int(a)), builtins.abs(_py_int(b))
    while b:
        a, b = b, a % b
    return a

def _py_reversed(items):
    start, stop, step = _bounds(items)
    return range(start - ((start - stop) // step + 1) * step, start - step, -step)

def _py_in(x, items):
    return _py_any(items == x) if _is_array(items) else _py_any([False] + [x == item for item in items])
`;
