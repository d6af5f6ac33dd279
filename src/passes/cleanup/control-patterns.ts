import {
  type Block,
  type Builder,
  constantOf,
  definePattern,
  isScalar,
  Junction,
  type Op,
  type Pattern,
  scf,
  type Value,
} from "../../ir/index.js";

/** Moves the ops of a region to the builder's place, and gives what the region yields. */
function unwrap(region: Block, args: readonly Value[], builder: Builder): readonly Value[] {
  for (const [index, arg] of region.args.entries()) arg.replaceUses(args[index]);
  for (const op of region.ops.slice(0, -1)) {
    builder.block.insert(op, builder.anchor);
    builder.onInsert?.(op);
  }
  return region.terminator.operands;
}

/** A constant condition leaves just the arm that it picks. */
const takeKnownArm = definePattern({
  root: scf.If,
  rewrite({ operands: [condition], regions }, builder) {
    const known = constantOf(condition);
    return known === undefined ? undefined : unwrap(regions[known ? 0 : 1], [], builder);
  },
});

/** Arms that only yield scalars become selects. */
const selectScalars = definePattern({
  root: scf.If,
  rewrite({ operands: [condition], results, regions }, builder) {
    if (!regions.every(({ first, last }) => first === last) || !results.every(({ type }) => isScalar(type))) {
      return undefined;
    }
    const [ifTrue, ifFalse] = regions.map(({ terminator }) => terminator.operands);
    return ifTrue.map((value, index) => builder.select(condition, value, ifFalse[index]));
  },
});

/** A loop of no trip leaves its initial values, and a loop of one trip its body. */
const dropShortLoop = definePattern({
  root: scf.For,
  rewrite({ operands: [start, end, step, ...initial], regions: [body] }, builder) {
    const [first, limit, stride] = [start, end, step].map(constantOf);
    if (start === end) return initial;
    if (first === undefined || limit === undefined) return undefined;
    if (first >= limit) return initial;
    const once = stride !== undefined && BigInt(first) + BigInt(stride) >= BigInt(limit);
    return once ? unwrap(body, [start, ...initial], builder) : undefined;
  },
});

/** A slot that only ever holds one outer value is bypassed; dead-code removal then drops it. */
export function bypassConstantSlots(op: Op): boolean {
  let changed = false;
  for (const { junction, index } of Junction.allOf(op).flatMap(({ slots }) => slots)) {
    const outputs = junction.outputs(index);
    const [source, other] = new Set(junction.inputs(index).filter((input) => !outputs.includes(input)));
    if (!source || other || op.encloses(source) || source.type !== outputs[0].type) continue;
    changed ||= outputs.some(({ users }) => users.size > 0);
    for (const output of outputs) output.replaceUses(source);
  }
  return changed;
}

export const controlPatterns: readonly Pattern[] = [takeKnownArm, selectScalars, dropShortLoop];
