/** `tl.dot_scaled`, on the microscaling formats: both operands are decoded to fp32 and multiplied as usual. */
export const SCALED_DOT = `
def _decode_e2m1(nibbles):
    magnitude = (nibbles & 7).to(tl.int32)
    normal = ((magnitude << 22) + (126 << 23)).to(tl.float32, bitcast=True)
    value = tl.where(magnitude < 2, magnitude * 0.5, normal)
    return tl.where((nibbles & 8) != 0, -value, value)

def _decode_scale(scale):
    if scale.dtype.is_floating():
        return scale.to(tl.float32)
    # A biased power of two, in which 0 is below the normal floats and 255 is NaN.
    exponent = scale.to(tl.uint8, bitcast=True).to(tl.int32)
    return (exponent << 23 | tl.where((exponent == 0) | (exponent == 255), 1 << 22, 0)).to(tl.float32, bitcast=True)

def _decode_rows(x, scale, format, packed_along_k):
    "K is the last axis of x, and one scale covers a run of it."
    if format != "e2m1":
        dtype = {"e4m3": tl.float8e4nv, "e5m2": tl.float8e5, "bf16": tl.bfloat16, "fp16": tl.float16}[format]
        x = x.to(dtype, bitcast=True).to(tl.float32)
    elif packed_along_k:
        x = tl.interleave(_decode_e2m1(x), _decode_e2m1(x >> 4))
    else:
        x = _decode_rows(x.trans(), None, format, True).trans()
    if scale is None:
        return x
    runs = x.reshape(*scale.shape, x.shape[-1] // scale.shape[-1])
    return (runs * _decode_scale(scale).expand_dims(-1)).reshape(x.shape)

def dot_scaled(lhs, lhs_scale, lhs_format, rhs, rhs_scale, rhs_format, acc=None, fast_math=False,
               lhs_k_pack=True, rhs_k_pack=True, out_dtype=tl.float32):
    a = _decode_rows(lhs, lhs_scale, lhs_format, lhs_k_pack)
    b = _decode_rows(rhs.trans(), rhs_scale, rhs_format, rhs_k_pack)
    return tl.dot(a, b.trans(), acc, input_precision="ieee")
`;
