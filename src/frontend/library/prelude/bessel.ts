/** The Bessel functions of any order, from those of order 0 and 1. Each lane takes a number of steps near its order. */
export const BESSEL = `
def _climb(lower, higher, order, x):
    "Goes from orders 0 and 1 to the given one. An infinity would turn into NaN, so it stays."
    for k in range(1, order + 1):
        following = higher if libdevice.isinf(higher) else 2 * k / x * higher - lower
        lower, higher = higher, following
    return lower

def _jn(n, x):
    # Climbing is stable only while the order is below |x|. Above it, the ratios of neighbours are, taken downward.
    reach = tl.abs(x).to(tl.int32) if tl.abs(x) < n else n
    value = _climb(libdevice.j0(x), libdevice.j1(x), reach, x)
    if reach < n:
        ratio = tl.zeros_like(x)
        for k in range(n + 20 + 4 * tl.sqrt(n.to(tl.float32)).to(tl.int32), reach, -1):
            ratio = x / (2 * k - x * ratio)
            value *= tl.where(k <= n, ratio, 1)
    return tl.where(n < 0, float("nan"), value)

def _yn(n, x):
    return tl.where(n < 0, float("nan"), _climb(libdevice.y0(x), libdevice.y1(x), n, x))

def _lane_by_lane(function, n, x):
    n, x = tl.broadcast(tl.cast(n, tl.int32), x)
    return tl.map_elementwise(function, n, x) if x.shape else function(n, x)

def jn(n, x):
    return _lane_by_lane(_jn, n, x)

def yn(n, x):
    return _lane_by_lane(_yn, n, x)
`;
