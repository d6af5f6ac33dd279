export * from "./accesses.js";
export * from "./aliasing.js";
export * from "./divisibility.js";
export * from "./slice.js";
