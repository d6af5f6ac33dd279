/**
 * Gives compile-worker.ts as a script. Only the library's builds for browsers can, so scripts/lib/enclosed-compiler.mjs
 * replaces this file in them.
 */
export const compileScript: (() => string) | undefined = undefined;
