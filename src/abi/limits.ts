// The limits that the runtime checks. src/ir/limits.ts lists them with the compiler's.

/** Programs are numbered with an i32. */
export const MAX_PROGRAMS = 2 ** 31 - 1;

/** Addresses are 32 bits. */
export const MAX_WASM_BYTES = 2 ** 32;
