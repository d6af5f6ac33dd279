/** Rewrites for what a target lacks, once no tensor is left: narrow floats first, then math, narrow integers and i64. */

export { expandMath } from "./expand-math.js";
export { lowerNarrowFloats } from "./lower-narrow-floats.js";
export { splitI64 } from "./split-i64.js";
export { widenNarrowInts } from "./widen-narrow-ints.js";
