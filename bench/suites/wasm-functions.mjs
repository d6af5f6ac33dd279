import { measureFunction } from "../functions.mjs";
import { CONFIGS } from "./wasm.mjs";

export { names } from "../functions.mjs";
export const title = "Functions of arrays on the CPU, one thread";
export const mixesBaselines = true;

export const measure = (name, { portable }) => measureFunction(name, "wasm", { threads: 1, portable }, CONFIGS);
