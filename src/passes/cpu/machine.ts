/** The machine that the CPU passes aim at: 128-bit vectors, 16 registers for them, and 64-byte cache lines. */

import { PORTABLE_WASM, type WasmTarget } from "../../abi/target.js";
import { arith, type Module, type OpDef } from "../../ir/index.js";

/** Lanes in a vector, whatever their type. Narrow lanes are widened to 32 bits, and 64-bit ones take two registers. */
export const LANES = 4;

/** WebAssembly has these only for scalars. */
export const DIVISIONS: readonly OpDef[] = [arith.DivSI, arith.DivUI, arith.RemSI, arith.RemUI];

export const CACHE_LINE_BYTES = 64;

/** Scratch memory starts with a slot that takes the accesses of masked-off lanes, so that they need no branch. */
export const SPARE_SLOT_BYTES = 64;

/** A pass that runs alone may find no target on its module. */
export function wasmTargetOf({ attrs: { target } }: Module): WasmTarget {
  return target?.kind === "wasm" ? target : PORTABLE_WASM;
}
