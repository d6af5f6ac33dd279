import { type Block, definePass } from "../../ir/index.js";
import { simplify } from "./canonicalize.js";
import { shareCommonOps } from "./cse.js";
import { removeDeadCode } from "./dce.js";
import { hoistInvariants } from "./licm.js";

export { canonicalize } from "./canonicalize.js";
export { cse } from "./cse.js";
export { dce } from "./dce.js";
export { expandAtomics } from "./expand-atomics.js";
export { expandDescriptors } from "./expand-descriptors.js";
export { expandMaps } from "./expand-maps.js";
export { expandScaledDots } from "./expand-scaled-dots.js";
export { inline } from "./inline.js";
export { licm } from "./licm.js";

const STEPS = [simplify, hoistInvariants, shareCommonOps, removeDeadCode];

/** Each step gives the others more to do. Going on until none finds any makes the result compile to itself. */
export function cleanUp(body: Block): void {
  for (let turn = 0, settled = 0; settled < STEPS.length; turn++) {
    const step = STEPS[turn % STEPS.length];
    // The other steps finish their own work in one run.
    settled = step(body) ? Number(step !== simplify) : settled + 1;
  }
}

export const cleanup = definePass(
  "cleanup",
  "Repeats canonicalize, licm, cse and dce until nothing changes.",
  (module) => cleanUp(module.body),
);
