/** The helpers that kernels written by `torch.compile` call. Unlike `tl`'s, their extrema propagate NaN. */
export const INDUCTOR_HELPERS = `
def promote_to_tensor(x):
    return tl.broadcast(x, tl.zeros([1], tl.int1))[0]

def is_floating(x):
    return x.dtype.is_floating()

def if_mask(mask, val):
    return None if mask is None else val

def constexpr_next_power_of_2(n):
    return triton.next_power_of_2(n)

def device_assert_then(cond, msg, r):
    tl.device_assert(cond, msg)
    return r

def fp8e4m3fn_to_float32(x):
    return x.to(tl.uint8).to(tl.float8e4nv, bitcast=True).to(tl.float32)

def _rounds_up(a, b):
    "Whether truncation leaves a // b above its floor."
    a, b = a, b
    return (a % b != 0) & ((a < 0) ^ (b < 0))

def div_floor_integer(a, b):
    quotient = tl.to_tensor(a) // b
    return quotient - _rounds_up(a, b).to(quotient.dtype)

def remainder_integer(a, b):
    remainder = tl.to_tensor(a) % b
    return tl.where(_rounds_up(a, b), remainder + b, remainder)

def pow_integer(base, exponent):
    base, exponent = tl.broadcast(base, exponent)
    power = tl.full(base.shape, 1, base.dtype)
    for bit in range(exponent.dtype.primitive_bitwidth):
        power = tl.where((exponent >> bit & 1) != 0, power * base, power)
        base *= base
    return power

def frexp(x):
    regular = (x != 0) & (tl.abs(x) < float("inf"))
    exponent = tl.where(regular, libdevice.ilogb(x) + 1, 0)
    return tl.where(regular, libdevice.ldexp(x, -exponent), x), exponent

def minimum(a, b):
    return tl.where((a < b) | (a != a), a, b)

def maximum(a, b):
    return tl.where((a > b) | (a != a), a, b)

def min2(a, dim):
    return tl.reduce(a, dim, minimum)

def max2(a, dim):
    return tl.reduce(a, dim, maximum)

def prod(input, axis):
    return tl.reduce(input, axis, tl._multiply)

def any(a, dim):
    return tl.reduce_or(a, dim)

def _pick_with_index(a_wins, a, i, b, j):
    # A NaN beats any number, and ties with another NaN.
    keep_a = tl.where(a != a, (b == b) | (i < j), a_wins | (a == b) & (i < j))
    return tl.where(keep_a, a, b), tl.where(keep_a, i, j)

def minimum_with_index(a_value, a_index, b_value, b_index):
    return _pick_with_index(a_value < b_value, a_value, a_index, b_value, b_index)

def maximum_with_index(a_value, a_index, b_value, b_index):
    return _pick_with_index(a_value > b_value, a_value, a_index, b_value, b_index)

def min_with_index(value, index, dim):
    return tl.reduce((value, index), dim, minimum_with_index)

def max_with_index(value, index, dim):
    return tl.reduce((value, index), dim, maximum_with_index)

def select_one(x, mask, dim, keep_dims=False):
    word = tl.get_int_dtype(x.dtype.primitive_bitwidth, False)
    bits = tl.where(mask, x.to(word, bitcast=True), 0)
    return tl.sum(bits, dim, keep_dims).to(word).to(x.dtype, bitcast=True)

def exp(x, use_fast_math):
    return tl.exp(x)

def _rescaling(old_max, new_max):
    return tl.exp(tl.where(new_max == -float("inf"), 0.0, old_max - new_max))

def online_softmax_reduce(lhs_max, lhs_sum, dim, use_fast_math):
    top = max2(lhs_max, dim)
    return top, tl.sum(lhs_sum * _rescaling(lhs_max, tl.expand_dims(top, dim)), dim)

def online_softmax_combine_with_sum(lhs_max, lhs_sum, rhs_max, rhs_sum, use_fast_math):
    top = maximum(lhs_max, rhs_max)
    return top, lhs_sum * _rescaling(lhs_max, top) + rhs_sum * _rescaling(rhs_max, top)

def online_softmax_combine(lhs_max, lhs_sum, rhs_max, use_fast_math):
    "Only the side with the lower maximum needs an exponential. That of the other is 1, or NaN at infinity."
    stays = (lhs_max > rhs_max) | (lhs_max != lhs_max)
    top = tl.where(stays, lhs_max, rhs_max)
    lower = _rescaling(tl.where(stays, rhs_max, lhs_max), top)
    higher = tl.where(top == float("inf"), float("nan"), 1.0)
    return top, lhs_sum * tl.where(stays, higher, lower) + tl.where(stays, lower, higher)

def welford_reduce(value, mean, m2, weight, first_iteration):
    "Welford's update of a running mean and sum of squared deviations, by one value."
    if first_iteration:
        return value, tl.zeros_like(m2), tl.zeros_like(weight) + 1
    count = weight + 1
    deviation = value - mean
    mean += deviation / count
    return mean, m2 + deviation * (value - mean), count

def welford_combine(mean_1, m2_1, weight_1, mean_2, m2_2, weight_2):
    "Chan's merge of two such summaries. Equal infinite means have no gap."
    count = weight_1 + weight_2
    share = tl.where(count == 0, 0.0, weight_2 / count)
    gap = tl.where(mean_1 == mean_2, 0.0, mean_2 - mean_1)
    return mean_1 + gap * share, m2_1 + m2_2 + gap * gap * weight_1 * share, count

def welford(mean, m2, weight, dim):
    return tl.reduce((mean, m2, weight), dim, welford_combine)

def randint64(seed, offset, low, high):
    words = tl.randint4x(seed, offset)
    bits = words[1].to(tl.uint64) << 32 | words[0].to(tl.uint64)
    return low + (bits % (high - low).to(tl.uint64)).to(tl.int64)

def _four_per_counter(draw_four, draw_one, seed, offsets, block):
    offsets = offsets.to(tl.uint32)
    seed = tl.min(tl.broadcast(seed, offsets)[0], 0)
    if block % 4 != 0:
        return draw_one(seed, offsets)
    a, b, c, d = draw_four(seed, tl.min(offsets, 0) // 4 + tl.arange(0, block // 4))
    return tl.interleave(tl.interleave(a, c), tl.interleave(b, d))

def rand4x(seed, offsets, BLOCK):
    return _four_per_counter(tl.rand4x, tl.rand, seed, offsets, BLOCK)

def randn4x(seed, offsets, BLOCK):
    return _four_per_counter(tl.randn4x, tl.randn, seed, offsets, BLOCK)

def bucketize_binary_search(values, boundaries_ptr, BOUNDARIES_SIZE, BOUNDARIES_UNDERLYING_NUMEL, BOUNDARIES_STRIDE,
                            boundary_indices, indexing_dtype, right, sorter_ptr, SORTER_STRIDE, sorter_indices):
    "Counts the boundaries below each value, trying ever shorter leaps."
    below = tl.zeros(values.shape, indexing_dtype)
    leap = 1
    while leap * 2 <= BOUNDARIES_SIZE:
        leap *= 2
    while leap > 0:
        probe = below + (leap - 1)
        inside = (probe < BOUNDARIES_SIZE) & (probe * BOUNDARIES_STRIDE + boundary_indices < BOUNDARIES_UNDERLYING_NUMEL)
        if sorter_ptr is not None and SORTER_STRIDE is not None:
            probe = tl.load(sorter_ptr + sorter_indices + probe * SORTER_STRIDE, inside)
        boundary = tl.load(boundaries_ptr + boundary_indices + probe * BOUNDARIES_STRIDE, inside)
        passed = (values >= boundary if right else values > boundary) | (values != values)
        below = tl.where(inside & passed, below + leap, below)
        leap //= 2
    return below

def _pair_sorts_after(a, i, b, j, count, descending):
    "Lanes whose index is not below count go last, and ties go by index."
    later, earlier = (tl._sorts_after(b, a), tl._sorts_after(a, b)) if descending else (tl._sorts_after(a, b), tl._sorts_after(b, a))
    after = later | ~earlier & (i > j)
    return after if count is None else tl.where((i < count) == (j < count), after, j < count)

def sort_with_index(x, idxs, rnumel, dim=None, stable=False, descending=False):
    x, idxs = tl.broadcast(x, idxs)
    axis: tl.constexpr = -1 if dim is None else dim
    lanes = tl._positions(x, axis)
    for level in range(tl._log2(x.shape[axis])):
        for step in range(level + 1):
            distance = 1 << level - step
            y, others = tl.gather(x, lanes ^ distance, axis), tl.gather(idxs, lanes ^ distance, axis)
            wants_later = ((lanes & distance) != 0) ^ ((lanes & 2 << level) != 0)
            swap = wants_later ^ _pair_sorts_after(x, idxs, y, others, rnumel, descending)
            x, idxs = tl.where(swap, y, x), tl.where(swap, others, idxs)
    return x, idxs

def exclusive_scan_decoupled_lookback(scratch_base, block_value, index, combine_fn, DTYPE_VALUE_AS_UINT, DTYPE_PACK):
    "Waits for the running total of the block before, which is published above a flag in one word."
    shift: tl.constexpr = DTYPE_VALUE_AS_UINT.primitive_bitwidth
    before, total = tl.zeros_like(block_value), block_value
    if index > 0:
        word = tl.zeros([], DTYPE_PACK)
        while word == 0:
            word = tl.atomic_add(scratch_base + (index - 1), 0).to(DTYPE_PACK)
        before = (word >> shift).to(DTYPE_VALUE_AS_UINT).to(total.dtype, bitcast=True).broadcast_to(total.shape)
        total = combine_fn(before, total)
    tl.atomic_xchg(scratch_base + index, total.item().to(DTYPE_VALUE_AS_UINT, bitcast=True).to(DTYPE_PACK) << shift | 1)
    return before

def exclusive_scan_decoupled_lookback_64(scratch_base, block_value, index, combine_fn):
    "The same for 64-bit values. Each block has three words, of which the first is the flag and the next the total."
    slot = scratch_base + 3 * index
    before, total = tl.zeros_like(block_value), block_value
    if index > 0:
        while tl.atomic_add(slot - 3, 0) == 0:
            pass
        before = tl.load(slot - 2).to(total.dtype, bitcast=True).broadcast_to(total.shape)
        total = combine_fn(before, total)
    tl.store(slot + 1, total.item().to(tl.uint64, bitcast=True))
    tl.atomic_xchg(slot, 1)
    return before
`;
