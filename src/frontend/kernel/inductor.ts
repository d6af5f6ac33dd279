/** What the decorator of a kernel from `torch.compile` says. */
import type { Config } from "../api.js";
import type { Decoration } from "../lower/jit-function.js";
import { Dict } from "../python/values.js";
import type { Decorations } from "./decorations.js";

/** The elements of one block, at most. */
const INDUCTOR_BLOCK = 1024;

/** The reduction axes take what they can of a block, and the others share the rest, innermost first. */
export function inductorConfig(decorations: Decorations, inductor: Decoration, parameters: readonly string[]): Config {
  const hints = decorations.argument(inductor, "size_hints", 0);
  const hintFor = (axis: string): number => {
    const hint = hints instanceof Dict ? hints.get(axis.toLowerCase()) : undefined;
    return typeof hint === "bigint" && hint > 0n ? 2 ** Math.ceil(Math.log2(Number(hint))) : Infinity;
  };
  const constexprs: Record<string, bigint> = {};
  const isPersistent = hints instanceof Dict && hints.get("r0_") !== undefined && !parameters.includes("R0_BLOCK");
  let room = Math.max(1, INDUCTOR_BLOCK / (isPersistent ? hintFor("r0_") : 1));
  for (const axis of ["R", "R0_", "R1_", "X", "Y", "Z"].filter((prefix) => parameters.includes(`${prefix}BLOCK`))) {
    const isTiled = axis === "X" && parameters.includes("YBLOCK");
    const size = Math.min(room, hintFor(axis), isTiled ? Math.sqrt(INDUCTOR_BLOCK) : Infinity);
    constexprs[`${axis}BLOCK`] = BigInt(size);
    room /= size;
  }
  return { constexprs, zeroed: [] };
}

/** The type of each parameter, by name. */
export function inductorSignature(decorations: Decorations): Dict | undefined {
  const [inductor] = decorations.named("inductor");
  const meta = inductor && decorations.argument(inductor, "triton_meta");
  const signature = meta instanceof Dict ? meta.get("signature") : undefined;
  return signature instanceof Dict ? signature : undefined;
}
