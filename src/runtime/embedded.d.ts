// Parts of the runtime as text. `#embedded` is scripts/embedded.mjs, whose results the build puts in its place.

/** src/runtime/wasm/worker.ts, as a script. */
export function workerScript(): string;

/** src/runtime/module/standalone.ts, as an expression whose value has its exports. */
export function standaloneRuntime(): string;

/** The declarations of src/runtime/api.ts, with no import. */
export function standaloneTypes(): string;

/** A hash of all of src/, which tells apart any two builds of tilec. */
export function releaseId(): string;
