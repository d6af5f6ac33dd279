export { Bitcast, ExtF, ExtSI, ExtUI, FPToSI, FPToUI, SIToFP, TruncF, TruncI, UIToFP } from "./casts.js";
export * from "./compare.js";
export { Constant } from "./constant.js";
export * from "./float.js";
export * from "./integer.js";
