import { isOpDef, type OpDef } from "../definition.js";
import * as arith from "./arith/index.js";
import * as array from "./array.js";
import * as cpu from "./cpu.js";
import * as gpu from "./gpu.js";
import * as math from "./math.js";
import * as scf from "./scf.js";
import * as tt from "./tt/index.js";
import * as vector from "./vector.js";
import * as view from "./view.js";

export { arith, array, cpu, gpu, math, scf, tt, vector, view };

/** Every op, by name, in the order of the stages that bring them in. */
export const OPS: ReadonlyMap<string, OpDef> = new Map(
  [array, tt, arith, math, scf, view, vector, cpu, gpu]
    .flatMap((dialect): unknown[] => Object.values(dialect))
    .filter(isOpDef)
    .map((def) => [def.name, def]),
);
