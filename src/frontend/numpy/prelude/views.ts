/** Rearranging arrays. All but joining, padding and taking give views. */
export const VIEWS = `
def shape(a):
    return asarray(a).shape

def ndim(a):
    return asarray(a).ndim

def size(a):
    return asarray(a).size

def ndindex(*shape):
    places = [()]
    for n in shape[0] if len(shape) == 1 and isinstance(shape[0], tuple) else shape:
        places = [place + (at,) for place in places for at in range(n)]
    return places

def _reshape(a, *shape):
    return reshape(a, shape[0] if len(shape) == 1 else shape)

def _transpose(a, *axes):
    return transpose(a, axes[0] if len(axes) == 1 else axes or None)

def ravel(a):
    return reshape(ascontiguousarray(a), -1)

def _flatten(a):
    return reshape(a, -1).copy()

def _at(axis, rank, index):
    return (slice(None),) * _axes(axis, rank)[0] + (index, ...)

def swapaxes(a, axis1, axis2):
    order = list(range(ndim(a)))
    (first,), (second,) = _axes(axis1, len(order)), _axes(axis2, len(order))
    order[first], order[second] = second, first
    return transpose(a, order)

def matrix_transpose(x):
    return swapaxes(x, -1, -2)

def moveaxis(a, source, destination):
    source, destination = _axes(source, ndim(a)), _axes(destination, ndim(a))
    order = [axis for axis in range(ndim(a)) if axis not in source]
    for to, axis in sorted(zip(destination, source)):
        order.insert(to, axis)
    return transpose(a, order)

def expand_dims(a, axis):
    sizes = list(shape(a))
    for added in sorted(_axes(axis, len(sizes) + (len(axis) if isinstance(axis, (tuple, list)) else 1))):
        sizes.insert(added, 1)
    return reshape(a, sizes)

def squeeze(a, axis=None):
    axes = [at for at in _axes(axis, a.ndim) if axis is not None or a.shape[at] == 1]
    assert builtins.all(a.shape[at] == 1 for at in axes), "only an axis of size 1 can be squeezed out"
    return reshape(a, [n for at, n in enumerate(a.shape) if at not in axes])

def atleast_1d(a):
    return asarray(a) if ndim(a) > 0 else reshape(a, 1)

def atleast_2d(a):
    return asarray(a) if ndim(a) > 1 else reshape(a, (1, size(a)))

def broadcast_arrays(*args):
    return tuple(broadcast_to(a, broadcast_shapes(*[shape(b) for b in args])) for a in args)

def flip(m, axis=None):
    axes = _axes(axis, m.ndim)
    return m[tuple(slice(None, None, -1 if at in axes else 1) for at in range(m.ndim))]

def diagonal(a, offset=0, axis1=0, axis2=1):
    a = moveaxis(a, (axis1, axis2), (-2, -1))[..., builtins.max(-offset, 0):, builtins.max(offset, 0):]
    *strides, down, across = _strides(a)
    return _restride(a, a.shape[:-2] + (builtins.min(a.shape[-2:]),), strides + [down + across])

def diag(v):
    return diagonal(v) if v.ndim == 2 else where(eye(len(v), dtype=bool_), v, v.dtype.type(0))

def sliding_window_view(x, window_shape, axis=None):
    windows = window_shape if isinstance(window_shape, (tuple, list)) else (window_shape,)
    axes = _axes(axis, x.ndim)
    assert len(windows) == len(axes), "each axis needs one size of window"
    sizes, strides = list(x.shape), _strides(x)
    for at, window in zip(axes, windows):
        assert window <= sizes[at], "a window cannot be larger than the array"
        sizes[at] -= window - 1
    return _restride(x, sizes + list(windows), strides + tuple(strides[at] for at in axes))

def concatenate(arrays, axis=0, dtype=None):
    arrays = [asarray(a) if axis is not None else ravel(a) for a in arrays]
    assert arrays, "there must be an array to join"
    return _concatenate(arrays, _axes(axis or 0, arrays[0].ndim)[0], dtype or result_type(*arrays))

def stack(arrays, axis=0, dtype=None):
    return concatenate([expand_dims(a, axis) for a in arrays], axis, dtype)

def hstack(tup):
    return concatenate([atleast_1d(a) for a in tup], 1 if ndim(tup[0]) > 1 else 0)

def vstack(tup):
    return concatenate([atleast_2d(a) for a in tup])

def column_stack(tup):
    return concatenate([a if a.ndim > 1 else a[:, None] for a in tup], 1)

def append(arr, values, axis=None):
    return concatenate((arr, values), axis)

def array_split(ary, indices_or_sections, axis=0):
    if isinstance(indices_or_sections, (tuple, list)) or ndim(indices_or_sections) > 0:
        cuts = [0, *indices_or_sections, None]
    else:
        count = len(range(indices_or_sections))
        assert count > 0, "the number of sections must be positive"
        each, extra = builtins.divmod(ary.shape[axis], count)
        cuts = [i * each + builtins.min(i, extra) for i in range(count + 1)]
    return [ary[_at(axis, ary.ndim, slice(start, end))] for start, end in zip(cuts, cuts[1:])]

def split(ary, indices_or_sections, axis=0):
    if isinstance(indices_or_sections, int) and indices_or_sections > 0:
        assert ary.shape[axis] % indices_or_sections == 0, f"{ary.shape[axis]} does not split into {indices_or_sections} equal parts"
    return array_split(ary, indices_or_sections, axis)

def unstack(x, axis=0):
    return tuple(moveaxis(x, axis, 0))

def take(a, indices, axis=None):
    a = ravel(a) if axis is None else a
    return a[_at(axis or 0, a.ndim, indices)[:-1]].copy()

def repeat(a, repeats, axis=None):
    assert ndim(repeats) == 0, "np.repeat with an array of counts is not supported, since its shape depends on data"
    a = ravel(a) if axis is None else a
    (axis,) = _axes(axis or 0, a.ndim)
    before, n, after = a.shape[:axis], a.shape[axis], a.shape[axis + 1:]
    copies = broadcast_to(expand_dims(a, axis + 1), before + (n, repeats) + after)
    return copies.copy().reshape(before + (n * repeats,) + after)

def tile(A, reps):
    reps = tuple(reps) if isinstance(reps, (tuple, list)) else (reps,)
    sizes = (1,) * (len(reps) - ndim(A)) + shape(A)
    pairs = list(zip((1,) * (len(sizes) - len(reps)) + reps, sizes))
    spread = reshape(A, [n for _, length in pairs for n in (1, length)])
    return broadcast_to(spread, [n for pair in pairs for n in pair]).copy().reshape([r * n for r, n in pairs])

def roll(a, shift, axis=None):
    if axis is None:
        return roll(ravel(a), shift, 0).reshape(a.shape)
    axes = axis if isinstance(axis, (tuple, list)) else (axis,)
    for by, at in zip(shift if isinstance(shift, (tuple, list)) else (shift,) * len(axes), axes):
        head, tail = split(a, [-by % (a.shape[at] or 1)], at)
        a = concatenate((tail, head), at)
    return a

def _pairs(given, rank):
    rows = given if isinstance(given, (tuple, list)) else (given,)
    rows = rows if isinstance(rows[0], (tuple, list)) else (rows,)
    assert len(rows) in (1, rank) and builtins.all(len(row) in (1, 2) for row in rows), "np.pad takes one pair, or one for each axis"
    return [(row[0], row[-1]) for row in (rows * rank)[:rank]]

def _padded_places(places, n, mode):
    if mode == "edge" or n == 1:
        return clip(places, 0, n - 1)
    if mode == "wrap":
        return places % n
    period = 2 * n - 2 if mode == "reflect" else 2 * n
    places = places % period
    return minimum(places, period - places - (mode == "symmetric"))

def pad(array, pad_width, mode="constant", constant_values=0):
    assert mode in ("constant", "edge", "wrap", "reflect", "symmetric"), f"the mode '{mode}' of np.pad is not supported"
    a = asarray(array).copy()
    for axis, (widths, values) in enumerate(zip(_pairs(pad_width, a.ndim), _pairs(constant_values, a.ndim))):
        assert builtins.min(widths) >= 0, "a width of np.pad cannot be negative"
        n = a.shape[axis]
        if mode == "constant":
            sides = [full(a.shape[:axis] + (w,) + a.shape[axis + 1:], v, a.dtype) for w, v in zip(widths, values)]
            a = concatenate((sides[0], a, sides[1]), axis)
        elif builtins.max(widths) > 0:
            a = take(a, _padded_places(_iota(widths[0] + n + widths[1]) - widths[0], n, mode), axis)
    return a

def diff(a, n=1, axis=-1):
    for _ in range(n):
        later, earlier = a[_at(axis, a.ndim, slice(1, None))], a[_at(axis, a.ndim, slice(None, -1))]
        a = later != earlier if a.dtype.kind == "b" else later - earlier
    return a

def atleast_3d(a):
    return asarray(a) if ndim(a) > 2 else atleast_2d(a)[..., None]

def dstack(tup):
    return concatenate([atleast_3d(a) for a in tup], 2)

def hsplit(ary, indices_or_sections):
    return split(ary, indices_or_sections, 1 if ary.ndim > 1 else 0)

def vsplit(ary, indices_or_sections):
    return split(ary, indices_or_sections)

def flipud(m):
    return m[::-1]

def fliplr(m):
    return m[:, ::-1]

def rot90(m, k=1, axes=(0, 1)):
    for _ in range(k % 4):
        m = swapaxes(flip(m, axes[1]), *axes)
    return m

def ix_(*args):
    return tuple(reshape(a, (1,) * at + (-1,) + (1,) * (len(args) - at - 1)) for at, a in enumerate(args))
`;
