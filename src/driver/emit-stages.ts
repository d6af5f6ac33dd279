/** In pipeline order. This file imports nothing, so that the command line can read it without loading the compiler. */
export const EMIT_STAGES = ["array", "ttir", "views", "layout", "vector", "low", "wgsl", "wat", "wasm", "js"] as const;
export type EmitStage = (typeof EMIT_STAGES)[number];
