export * from "./compute.js";
export * from "./descriptor.js";
export * from "./elementwise.js";
export * from "./memory.js";
export * from "./program.js";
export * from "./scaled-dot.js";
export * from "./shape.js";
