/**
 * Folds constants and brings ops into the forms that later passes look for.
 *   before:  %a = tt.splat %x; %b = tt.splat %y; %c = arith.muli %a, %b : tensor<8xi32>
 *   after:   %p = arith.muli %x, %y : i32; %c = tt.splat %p
 */
import { applyPatterns, type Block, definePass } from "../../ir/index.js";
import { accessPatterns } from "./access-patterns.js";
import { arithmeticPatterns } from "./arithmetic-patterns.js";
import { bypassConstantSlots, controlPatterns } from "./control-patterns.js";
import { shapePatterns } from "./shape-patterns.js";

const PATTERNS = [...shapePatterns, ...arithmeticPatterns, ...controlPatterns, ...accessPatterns];

export const canonicalize = definePass("canonicalize", "Folds constants and simplifies ops.", (module) => {
  simplify(module.body);
});

/** Says whether anything changed. */
export function simplify(body: Block): boolean {
  let changed = false;
  for (const op of body.walk()) if (op.regions.length > 0 && bypassConstantSlots(op)) changed = true;
  return applyPatterns(body, PATTERNS) || changed;
}
