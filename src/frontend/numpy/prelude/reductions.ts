/** Reductions, scans and products, from the three that the `array` dialect has. */
export const REDUCTIONS = `
def _over(a, axis, keepdims, kind):
    axes = _axes(axis, a.ndim)
    result = _reduce(a, axes, kind)
    return reshape(result, [1 if at in axes else n for at, n in enumerate(a.shape)]) if keepdims else result

def _widened(a, dtype):
    a = asarray(a)
    return a.astype(dtype or {"b": int64, "i": int64, "u": uint64}.get(a.dtype.kind, a.dtype))

def _count(a, axis):
    return math.prod([a.shape[at] for at in _axes(axis, a.ndim)])

def _only(a, condition, otherwise):
    return where(condition, a, asarray(a).dtype.type(otherwise))

def sum(a, axis=None, dtype=None, keepdims=False, initial=None, where=None):
    if where is not None:
        a = _only(a, where, 0)
    if initial is not None:
        total = sum(a, axis, dtype, keepdims)
        return total + total.dtype.type(initial)
    if _is_array(a) and a.dtype.kind == "b" and dtype is None:
        return _over(a.astype(int32), axis, keepdims, "add").astype(int64)
    return _over(_widened(a, dtype), axis, keepdims, "add")

def prod(a, axis=None, dtype=None, keepdims=False):
    if isinstance(a, tuple) and a and builtins.all(isinstance(n, int) for n in a) and not keepdims:
        return _scalar_of(math.prod(a), dtype or int64)
    return _over(_widened(a, dtype), axis, keepdims, "mul")

def max(a, axis=None, keepdims=False, initial=None):
    a = asarray(a)
    if initial is not None and _count(a, axis) == 0:
        return full_like(sum(a, axis, keepdims=keepdims), initial, a.dtype)
    result = _over(a, axis, keepdims, "max")
    return result if initial is None else maximum(result, a.dtype.type(initial))

def min(a, axis=None, keepdims=False, initial=None):
    a = asarray(a)
    if initial is not None and _count(a, axis) == 0:
        return full_like(sum(a, axis, keepdims=keepdims), initial, a.dtype)
    result = _over(a, axis, keepdims, "min")
    return result if initial is None else minimum(result, a.dtype.type(initial))

def ptp(a, axis=None, keepdims=False):
    return max(a, axis, keepdims) - min(a, axis, keepdims)

def any(a, axis=None, keepdims=False):
    return _over(astype(a, bool_), axis, keepdims, "add")

def all(a, axis=None, keepdims=False):
    return _over(astype(a, bool_), axis, keepdims, "mul")

def count_nonzero(a, axis=None, keepdims=False):
    return sum(astype(a, bool_), axis, keepdims=keepdims)

def allclose(a, b, rtol=1e-5, atol=1e-8):
    return all(isclose(a, b, rtol, atol))

def _averaged(a, dtype):
    result = result_type(dtype or (a.dtype if a.dtype.kind == "f" else float64))
    return a.astype(float32 if result.itemsize == 2 else result), result

def mean(a, axis=None, dtype=None, keepdims=False):
    if dtype is None and asarray(a).dtype.kind != "f" and asarray(a).itemsize < 8:
        return divide(sum(a, axis, int64, keepdims), _count(asarray(a), axis))
    a, result = _averaged(asarray(a), dtype)
    return (sum(a, axis, keepdims=keepdims) / _count(a, axis)).astype(result)

def var(a, axis=None, dtype=None, ddof=0, keepdims=False):
    a, result = _averaged(asarray(a), dtype)
    centered = a - mean(a, axis, keepdims=True)
    return (sum(centered * centered, axis, keepdims=keepdims) / builtins.max(_count(a, axis) - ddof, 0)).astype(result)

def std(a, axis=None, dtype=None, ddof=0, keepdims=False):
    return sqrt(var(a, axis, dtype, ddof, keepdims))

def average(a, axis=None, weights=None, keepdims=False):
    if weights is None:
        return mean(a, axis, keepdims=keepdims)
    a, weights = asarray(a), asarray(weights)
    if weights.shape != a.shape:
        weights = reshape(weights, [n if at in _axes(axis, a.ndim) else 1 for at, n in enumerate(a.shape)])
    return sum(a * weights, axis, keepdims=keepdims) / sum(broadcast_to(weights, a.shape), axis, keepdims=keepdims)

def nansum(a, axis=None, dtype=None, keepdims=False):
    return sum(a, axis, dtype, keepdims, where=~isnan(a))

def nanmean(a, axis=None, dtype=None, keepdims=False):
    a, result = _averaged(asarray(a), dtype)
    return (nansum(a, axis, keepdims=keepdims) / sum(~isnan(a), axis, a.dtype, keepdims)).astype(result)

def _extreme_number(a, axis, keepdims, kind):
    if a.dtype.kind != "f":
        return _over(a, axis, keepdims, kind)
    extreme = _over(_only(a, ~isnan(a), -inf if kind == "max" else inf), axis, keepdims, kind)
    return _only(extreme, ~all(isnan(a), axis, keepdims), nan)

def nanmax(a, axis=None, keepdims=False):
    return _extreme_number(asarray(a), axis, keepdims, "max")

def nanmin(a, axis=None, keepdims=False):
    return _extreme_number(asarray(a), axis, keepdims, "min")

def array_equal(a1, a2):
    return shape(a1) == shape(a2) and all(equal(a1, a2))

def _first_place(a, axis, keepdims, kind):
    if axis is None:
        place = _first_place(reshape(a, -1), 0, False, kind)
        return reshape(place, (1,) * a.ndim) if keepdims else place
    n = a.shape[_axes(axis, a.ndim)[0]]
    places = reshape(_iota(n), (n,) + (1,) * (a.ndim - axis % a.ndim - 1))
    is_best = (a == _over(a, axis, True, kind)) | isnan(a)
    return min(where(is_best, places, n - 1), axis, keepdims).astype(int64)

def argmax(a, axis=None, keepdims=False):
    return _first_place(asarray(a), axis, keepdims, "max")

def argmin(a, axis=None, keepdims=False):
    return _first_place(asarray(a), axis, keepdims, "min")

def _along(a, axis, kind):
    a = reshape(a, -1) if axis is None else a
    return _scan(a, _axes(axis or 0, a.ndim)[0], kind)

def cumsum(a, axis=None, dtype=None):
    return _along(_widened(a, dtype), axis, "add")

def cumprod(a, axis=None, dtype=None):
    return _along(_widened(a, dtype), axis, "mul")

def _cummax(a, axis):
    return _along(a, axis, "max")

def _cummin(a, axis):
    return _along(a, axis, "min")

def trace(a, offset=0, axis1=0, axis2=1):
    return sum(diagonal(a, offset, axis1, axis2), -1)

def matmul(x1, x2, out=None):
    a, b = asarray(x1), asarray(x2)
    assert a.ndim > 0 and b.ndim > 0, "a matrix product cannot take a scalar"
    product = _matmul(a if a.ndim > 1 else a[None], b if b.ndim > 1 else b[:, None], result_type(a, b))
    rows, columns = a.shape[-2:-1], b.shape[-1:] if b.ndim > 1 else ()
    return _deliver(reshape(product, product.shape[:-2] + rows + columns)[()], out)

def tensordot(a, b, axes=2):
    first, second = (range(a.ndim - axes, a.ndim), range(axes)) if isinstance(axes, int) else axes
    first, second = _axes(first, a.ndim), _axes(second, b.ndim)
    assert [a.shape[at] for at in first] == [b.shape[at] for at in second], f"the summed axes differ in size: {a.shape} and {b.shape}"
    a, b = moveaxis(a, first, range(-len(first), 0)), moveaxis(b, second, range(len(second)))
    rows, depth, columns = a.shape[:a.ndim - len(first)], math.prod(b.shape[:len(second)]), b.shape[len(second):]
    product = reshape(a, (math.prod(rows), depth)) @ reshape(b, (depth, math.prod(columns)))
    return reshape(product, rows + columns)

def dot(a, b, out=None):
    a, b = asarray(a), asarray(b)
    if a.ndim == 0 or b.ndim == 0:
        return multiply(a, b, out)
    return _deliver(a @ b if b.ndim <= 2 else tensordot(a, b, (-1, -2)), out)

def inner(a, b):
    return tensordot(a, b, (-1, -1))[()]

def outer(a, b):
    return reshape(a, (size(a), 1)) * reshape(b, (1, size(b)))

def _outer_operands(a, b):
    return reshape(a, shape(a) + (1,) * ndim(b)), asarray(b)

def vdot(a, b):
    return ravel(a) @ ravel(b)

def vecdot(x1, x2, axis=-1):
    return sum(multiply(x1, x2), axis, result_type(x1, x2))

def matvec(x1, x2):
    return (x1 @ x2[..., None])[..., 0]

def cross(a, b):
    assert a.shape[-1] == b.shape[-1] == 3, "np.cross takes vectors of three elements"
    return roll(a, -1, -1) * roll(b, 1, -1) - roll(a, 1, -1) * roll(b, -1, -1)

def convolve(a, v, mode="full"):
    a, v = (asarray(a), asarray(v)) if len(a) >= len(v) else (asarray(v), asarray(a))
    widths = {"full": len(v) - 1, "same": (len(v) // 2, (len(v) - 1) // 2), "valid": 0}[mode]
    return sliding_window_view(pad(a, widths), len(v)) @ v[::-1]

def _labelled(a, labels, order):
    for label in labels:
        if labels.count(label) > 1:
            first, second = [at for at, other in enumerate(labels) if other == label][:2]
            rest = [other for at, other in enumerate(labels) if at not in (first, second)]
            return _labelled(diagonal(a, 0, first, second), rest + [label], order)
    a = transpose(a, [labels.index(label) for label in order if label in labels])
    return a[tuple(slice(None) if label in labels else None for label in order) + (...,)]

def _contract(a, first, b, second, wanted):
    shared = [label for label in set(first) if label in second]
    batch, summed = [l for l in shared if l in wanted], [l for l in shared if l not in wanted]
    rows, columns = [l for l in set(first) if l not in shared], [l for l in set(second) if l not in shared]
    a, b = _labelled(a, first, batch + rows + summed), _labelled(b, second, batch + summed + columns)
    n = len(batch)
    row_sizes, column_sizes = a.shape[n:n + len(rows)], b.shape[n + len(summed):]
    a = reshape(a, a.shape[:n] + (math.prod(row_sizes), math.prod(a.shape[n + len(rows):])))
    b = reshape(b, b.shape[:n] + (math.prod(b.shape[n:n + len(summed)]), math.prod(column_sizes)))
    product = a @ b if summed else a * b
    return reshape(product, product.shape[:n] + row_sizes + column_sizes), batch + rows + columns

def _labels(term, rank):
    before, *after = [[letter for letter in part if letter != " "] for part in term.split("...")]
    return before + (list(range(len(before) + len(after[0]) - rank, 0)) + after[0] if after else [])

def einsum(subscripts, *operands, optimize=False):
    inputs, *output = subscripts.split("->")
    terms = [_labels(term, ndim(a)) for term, a in zip(inputs.split(","), operands)]
    assert [len(term) for term in terms] == [ndim(a) for a in operands], "the subscripts of np.einsum do not match its operands"
    every = [label for term in terms for label in term]
    wanted = sorted(label for label in set(every) if isinstance(label, int))
    if output:
        wanted = _labels(output[0], len(wanted) + len(_labels(output[0], 0)))
    else:
        wanted += sorted(label for label in every if isinstance(label, str) and every.count(label) == 1)
    a, labels = asarray(operands[0]), terms[0]
    for at in range(1, len(terms)):
        later = [label for term in terms[at + 1:] for label in term]
        a, labels = _contract(a, labels, asarray(operands[at]), terms[at], wanted + later)
    summed = [label for label in set(labels) if label not in wanted]
    return sum(_labelled(a, labels, wanted + summed), tuple(range(-len(summed), 0)), a.dtype)

def _norm(x, ord=None, axis=None, keepdims=False):
    x = absolute(_averaged(asarray(x), None)[0])
    is_vector = len(_axes(axis, x.ndim)) == 1
    assert is_vector or ord in (None, "fro"), "this norm of a matrix is not supported"
    if ord in (None, 2, "fro"):
        return sqrt(sum(x * x, axis, keepdims=keepdims))
    if ord in (inf, -inf):
        return _over(x, axis, keepdims, "max" if ord > 0 else "min")
    assert ord != 0, "the norm of order 0 is not supported"
    return sum(x ** ord, axis, keepdims=keepdims) ** (1 / ord)

def _expit(x):
    return 1 / (1 + exp(-x))

def _logsumexp(a, axis=None, keepdims=False):
    peak = max(a, axis, True)
    peak = where(isfinite(peak), peak, 0)
    result = log(sum(exp(a - peak), axis, keepdims=True)) + peak
    return result if keepdims else squeeze(result, _axes(axis, a.ndim))[()]

def _softmax(x, axis=None):
    weights = exp(x - max(x, axis, True))
    return weights / sum(weights, axis, keepdims=True)

def _log_softmax(x, axis=None):
    return x - _logsumexp(x, axis, True)
`;
