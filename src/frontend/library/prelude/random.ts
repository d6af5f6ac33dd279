/** The Philox generator of Salmon, Moraes, Dror and Shaw, with counter and key laid out so as to give Triton's bits. */
export const RANDOM = `
def philox_impl(c0, c1, c2, c3, k0, k1, n_rounds=10):
    # The two multipliers, and the two increments of the key.
    constants: tl.constexpr = {
        tl.uint32: (0xD2511F53, 0xCD9E8D57, 0x9E3779B9, 0xBB67AE85),
        tl.uint64: (0xD2E7470EE14C6C93, 0xCA5A826395121157, 0x9E3779B97F4A7C15, 0xBB67AE8584CAA73B),
    }[c0.dtype]
    m0, m2, step0, step1 = constants
    for _ in tl.static_range(n_rounds):
        c0, c1, c2, c3 = tl.umulhi(c2, m2) ^ c1 ^ k0, c2 * m2, tl.umulhi(c0, m0) ^ c3 ^ k1, c0 * m0
        k0, k1 = k0 + step0, k1 + step1
    return c0, c1, c2, c3

def philox(seed, c0, c1, c2, c3, n_rounds=10):
    tl.static_assert(seed.dtype.is_int(), "the seed must be an integer")
    word = tl.get_int_dtype(c0.dtype.primitive_bitwidth, False)
    key = seed.to(tl.uint64)
    key_high = (key >> 32).to(word) if word == tl.uint32 else tl.zeros([], word)
    return philox_impl(*[c.to(word, bitcast=True) for c in (c0, c1, c2, c3)], key.to(word), key_high, n_rounds)

def randint4x(seed, offset, n_rounds=10):
    low = offset.to(tl.uint32)
    zero = tl.zeros_like(low)
    high = (offset >> 32).to(tl.uint32) if offset.dtype.primitive_bitwidth == 64 else zero
    return philox(seed, low, high, zero, zero, n_rounds)

def randint(seed, offset, n_rounds=10):
    return randint4x(seed, offset, n_rounds)[0]

def uint_to_uniform_float(x):
    # The scale is the largest that keeps the result below 1.
    bits: tl.constexpr = x.dtype.primitive_bitwidth
    signed = x.to(tl.get_int_dtype(bits, True), bitcast=True)
    return (signed ^ signed >> bits - 1) * {32: 4.6566127342e-10, 64: 1.0842020432385337e-19}[bits]

def rand(seed, offset, n_rounds=10):
    return uint_to_uniform_float(randint(seed, offset, n_rounds))

def rand4x(seed, offsets, n_rounds=10):
    return [uint_to_uniform_float(word) for word in randint4x(seed, offsets, n_rounds)]

def pair_uniform_to_normal(u1, u2):
    "The Box-Muller transform."
    radius = tl.sqrt(tl.log(tl.maximum(u1, 1e-7)) * -2.0)
    angle = u2 * 6.283185307179586
    return radius * tl.cos(angle), radius * tl.sin(angle)

def randn4x(seed, offset, n_rounds=10):
    uniform = rand4x(seed, offset, n_rounds)
    return pair_uniform_to_normal(*uniform[:2]) + pair_uniform_to_normal(*uniform[2:])

def randn(seed, offset, n_rounds=10):
    return pair_uniform_to_normal(*rand4x(seed, offset, n_rounds)[:2])[0]
`;
