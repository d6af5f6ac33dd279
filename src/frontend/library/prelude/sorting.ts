/**
 * A bitonic network. Each lane fetches its partner with `tl.gather`, so every step is the same code, and the network
 * is two loops whatever the size of the tile.
 */
export const SORTING = `
def flip(x, dim=None):
    axis: tl.constexpr = -1 if dim is None else dim
    return tl.gather(x, x.shape[axis] - 1 - _positions(x, axis), axis)

def _sorts_after(a, b):
    "NaN comes after every number."
    return (a > b) | (a != a) & (b == b) if a.dtype.is_floating() else a > b

def _merge(x, axis, run, reversed):
    "Sorts each bitonic run of this length. The lanes of runs that are to descend have reversed set."
    lanes = _positions(x, axis)
    distance = run // 2
    while distance > 0:
        partner = tl.gather(x, lanes ^ distance, axis)
        wants_later = ((lanes & distance) != 0) ^ reversed
        x = tl.where(_sorts_after(tl.where(wants_later, partner, x), tl.where(wants_later, x, partner)), partner, x)
        distance //= 2
    return x

def bitonic_merge(x, dim=None, descending=False):
    axis: tl.constexpr = -1 if dim is None else dim
    return _merge(x, axis, x.shape[axis], bool(descending))

def sort(x, dim=None, descending=False):
    axis: tl.constexpr = -1 if dim is None else dim
    for level in range(_log2(x.shape[axis])):
        run = 2 << level
        x = _merge(x, axis, run, ((_positions(x, axis) & run) != 0) ^ bool(descending))
    return x

def topk(x, k, dim=None, descending=True):
    axis: tl.constexpr = (-1 if dim is None else dim) % len(x.shape)
    tl.static_assert(k <= x.shape[axis], "k is larger than the axis")
    kept = tl.zeros([*x.shape[:axis], k, *x.shape[axis + 1:]], tl.int32)
    return tl.gather(sort(x, axis, descending), _positions(kept, axis), axis)
`;
