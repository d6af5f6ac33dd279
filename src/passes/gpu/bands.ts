// A band is a range of bf16's exponents that f16 holds exactly, once it is scaled. It is named by the highest, its top.
// Exponents are biased, as bf16 and f32 store them.

export const BAND = 33;
export const BIAS = 127;
/** f16's own band, which needs no scaling. */
export const F16_TOP = BIAS + 15;

/** What `gpu.matrix_dot` takes of an operand, where it is not the top of a band. Specials are infinities and NaN. */
export const PART = { whole: 0, specials: 255, specialsAndSigns: 256 } as const;
