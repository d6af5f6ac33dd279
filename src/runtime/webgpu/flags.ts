// WebGPU's constants. They are not globals in Node unless the application makes them so.
export const USAGE = { mapRead: 0x1, copySource: 0x4, copyTarget: 0x8, uniform: 0x40, storage: 0x80 } as const;
export const STORAGE_USAGE = USAGE.storage | USAGE.copySource | USAGE.copyTarget;
export const MAP_READ = 0x1;
export const COMPUTE_STAGE = 0x4;

/** Copies and writes move whole words. */
export const WORD_BYTES = 4;
