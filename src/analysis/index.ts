export * from "./accesses.js";
export * from "./aliasing.js";
export * from "./indices/affine.js";
export * from "./indices/analysis.js";
export { divisorOver, fullRange, type IndexFacts, type Range } from "./indices/facts.js";
export * from "./indices/masked.js";
export * from "./indices/terms.js";
export * from "./lifetimes.js";
export * from "./slice.js";
