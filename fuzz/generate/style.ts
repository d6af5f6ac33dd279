import type { DType } from "../../src/abi/types.js";
import type { Choices } from "../choices.js";
import { INTEGERS, type Shape } from "./types.js";

/** What holds for a whole kernel. It keeps to a few types and sizes, so that its values can meet. */
export interface Style {
  readonly grid: Shape;
  readonly sizes: Shape;
  readonly maxElements: number;
  readonly dtypes: readonly DType[];
  /** How often an address is anything but the plainest. Plain kernels are the ones that take the fast paths. */
  readonly oddness: number;
  /** How often an address is a flat index that is taken apart with `//` and `%`. */
  readonly flatness: number;
  /** The programs' own elements alternate in an array, rather than lie in runs. */
  readonly interleaved: boolean;
  readonly aligned: boolean;
  readonly numWarps: number | undefined;
  readonly aheadOfTime: boolean;
}

function chooseSizes(choices: Choices): Pick<Style, "grid" | "sizes" | "maxElements"> {
  // Large tiles outgrow registers and workgroup memory, and a long grid keeps two threads busy.
  const scale = choices.weighted([
    ["usual", 94],
    ["large", 3],
    ["long", 3],
  ]);
  if (scale === "large") {
    return {
      grid: [choices.pick([1, 2]), 1, 1],
      sizes: [choices.pick([16, 64]), choices.pick([64, 128]), choices.pick([128, 256, 16384])],
      maxElements: 16384,
    };
  }
  const grid =
    scale === "long" ? [24, 1, 1] : [choices.pick([1, 2, 3]), choices.pick([1, 1, 2]), choices.chance(0.05) ? 2 : 1];
  const longest = choices.pick([4, 8, 8, 16, 16, 16, 32, 32, 64, 64, 128, 256, 1024]);
  return {
    grid,
    sizes: [choices.pick([2, 1, 4, 8, 16]), choices.pick([2, 4, 8, 16, 32, 64]), longest],
    maxElements: 2048,
  };
}

export function chooseStyle(choices: Choices): Style {
  const floats = ["fp32", "fp16", "bf16", ...(choices.chance(0.15) ? ["fp64" as const] : [])] as const;
  return {
    ...chooseSizes(choices),
    dtypes: ["i32", "fp32", choices.pick(INTEGERS), choices.pick(floats), choices.pick(["i1", "fp32", ...INTEGERS])],
    oddness: choices.pick([0.1, 0.3, 1]),
    flatness: choices.pick([0, 0, 0.1, 0.7]),
    interleaved: choices.chance(0.1),
    aligned: !choices.chance(0.3),
    numWarps: choices.pick([0, 0, 1, 2, 4, 8]) || undefined,
    aheadOfTime: choices.chance(0.25),
  };
}
