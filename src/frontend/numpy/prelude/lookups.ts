/** Searching in sorted arrays, and writing to places that are computed. */
export const LOOKUPS = `
def searchsorted(a, v, side="left"):
    assert side in ("left", "right"), "the side of np.searchsorted is 'left' or 'right'"
    a, v = asarray(a), asarray(v)
    assert a.ndim == 1, "np.searchsorted takes an array of one axis"
    count = _scalar_of(0, int32)
    for bit in reversed(range(len(a).bit_length())):
        more = count + (1 << bit)
        last = a[minimum(more, len(a)) - 1]
        is_before = _sorts_before(last, v) if side == "left" else ~_sorts_before(v, last)
        count = where((more <= len(a)) & is_before, more, count)
    return broadcast_to(count, v.shape).astype(int64)[()]

def _sorts_before(x, y):
    return (x < y) | isnan(y) & ~isnan(x)

def interp(x, xp, fp, left=None, right=None):
    x, xp, fp = [asarray(each, float64) for each in (x, xp, fp)]
    assert xp.ndim == 1 and xp.shape == fp.shape and len(xp) > 0, "np.interp takes points and values of one length"
    at = clip(searchsorted(xp, x, "right") - 1, 0, len(xp) - 1)
    after = minimum(at + 1, len(xp) - 1)
    between = (fp[after] - fp[at]) / (xp[after] - xp[at]) * (x - xp[at]) + fp[at]
    inside = where(x == xp[at], fp[at], between)
    below, above = fp[0] if left is None else left, fp[-1] if right is None else right
    return where(x < xp[0], below, where(x > xp[-1], above, inside))[()]

def _along_axis(arr, indices, axis):
    (axis,) = _axes(axis, arr.ndim)
    lines = [reshape(_iota(n), (n,) + (1,) * (arr.ndim - at - 1)) for at, n in enumerate(arr.shape)]
    lines[axis] = indices
    return tuple(lines)

def take_along_axis(arr, indices, axis=-1):
    arr = ravel(arr) if axis is None else arr
    return arr[_along_axis(arr, indices, axis or 0)]

def put_along_axis(arr, indices, values, axis):
    assert axis is not None, "np.put_along_axis without an axis is not supported"
    arr[_along_axis(arr, indices, axis)] = values

def fill_diagonal(a, val):
    assert a.ndim == 2, "np.fill_diagonal is supported only for a matrix"
    diagonal(a)[...] = val

def _add_at(a, indices, b):
    import tilec
    places = reshape(_iota(a.size), a.shape)[indices]
    terms = ravel(broadcast_to(asarray(b, result_type(a, b) if isscalar(b) else None), places.shape))
    places, sums = ravel(places), _flatten(a)
    for i in tilec.forall(len(places)):
        sums[places[i]] += terms[i]
    a[...] = reshape(sums, a.shape)
`;
