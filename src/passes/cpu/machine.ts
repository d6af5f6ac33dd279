import { arith, type OpDef } from "../../ir/index.js";

/** Lanes in a vector, whatever their type. Narrow lanes are widened to 32 bits, and 64-bit ones take two registers. */
export const LANES = 4;

/** WebAssembly has these only for scalars. */
export const DIVISIONS: readonly OpDef[] = [arith.DivSI, arith.DivUI, arith.RemSI, arith.RemUI];

export const CACHE_LINE_BYTES = 64;

/** Scratch memory starts with a slot that takes the accesses of masked-off lanes, so that they need no branch. */
export const SPARE_SLOT_BYTES = 64;
