// The WGSL for each op that reaches beyond its own thread: arguments, bindings, workgroup memory and subgroups.

import type { WebGpuTarget } from "../../abi/target.js";
import { gpu, laneCount, type Op, type OpDef, type OpOf, type ShaderAttrs, tt } from "../../ir/index.js";
import type { Globals } from "./declarations.js";
import { matrixTypeName } from "./types.js";

export interface Environment extends Globals {
  readonly target: WebGpuTarget;
  readonly shader: ShaderAttrs;
}

/** An `alias` may be repeated wherever the result is used. A `procedure` leaves the result in a variable that starts as zero. */
type Code =
  | { readonly kind: "alias" | "expression" | "statement"; readonly text: string }
  | { readonly kind: "procedure"; lines(result: string): string[] };

type Spelling<O extends Op = Op> = (operands: readonly string[], op: O, environment: Environment) => Code;

const spelling = <D extends OpDef>(def: D, spell: Spelling<OpOf<D>>): [OpDef, Spelling] => [def, spell as Spelling];
const alias = (text: string): Code => ({ kind: "alias", text });
const expression = (text: string): Code => ({ kind: "expression", text });
const statement = (text: string, condition = "true"): Code => ({
  kind: "statement",
  text: condition === "true" ? `${text};` : `if ${condition} { ${text}; }`,
});

const ATOMICS: Readonly<Record<string, string>> = {
  and: "atomicAnd",
  or: "atomicOr",
  xor: "atomicXor",
  add: "atomicAdd",
  max: "atomicMax",
  min: "atomicMin",
  umax: "atomicMax",
  umin: "atomicMin",
  exch: "atomicExchange",
};

interface Element {
  readonly place: string;
  readonly atomic: boolean;
  toAtomic(word: string): string;
  fromAtomic(value: string): string;
}

function elementAt(index: string, op: Op<{ readonly binding: number }>, { bindings, shader }: Environment): Element {
  const { atomic } = shader.bindings[op.attrs.binding];
  const converting = (type: string) => (text: string) => (atomic === "signed" ? `${type}(${text})` : text);
  const place = `${bindings[op.attrs.binding]}[${index}]`;
  return { place, atomic: atomic !== undefined, toAtomic: converting("i32"), fromAtomic: converting("u32") };
}

function wordOf(element: string, word: string | undefined): string {
  if (word === undefined) return element;
  return /^[0-3]u$/.test(word) ? `${element}.${"xyzw"[Number(word[0])]}` : `${element}[${word}]`;
}

function sharedIndex(index: string, op: Op): string {
  const constant = (op.operands[0].definedBy(gpu.Alloc)?.attrs.offset ?? 0) + Number(op.attrs.plus ?? 0);
  return constant === 0 ? index : index === "0u" ? `${constant}u` : `${index} + ${constant}u`;
}

const holdsCounters = (op: Op): boolean => op.operands[0].type === gpu.COUNTERS;
const sharedPlace = (index: string, op: Op): string =>
  `${holdsCounters(op) ? "counters" : "quads"}[${sharedIndex(index, op)}]`;

export const MEMORY: ReadonlyMap<OpDef, Spelling> = new Map([
  spelling(gpu.ThreadId, () => alias("thread_id")),
  spelling(tt.ProgramId, (_, { attrs: { axis } }) => expression(`args.origin.${axis} + workgroup.${axis}`)),
  spelling(tt.NumPrograms, (_, { attrs: { axis } }) => alias(`args.grid.${axis}`)),
  spelling(gpu.Argument, (_, { attrs }, { slots }) => expression(`args.${slots[attrs.parameter]}.${"xy"[attrs.word]}`)),

  spelling(gpu.Load, ([condition, index, word], op, environment) => {
    const { place, atomic, fromAtomic } = elementAt(index, op, environment);
    const read = atomic ? fromAtomic(`atomicLoad(&${place})`) : wordOf(place, word);
    if (condition === "true") return expression(read);
    return { kind: "procedure", lines: (found) => [`if ${condition} { ${found} = ${read}; }`] };
  }),
  spelling(gpu.Store, ([condition, value, index, word], op, environment) => {
    const { place, atomic, toAtomic } = elementAt(index, op, environment);
    return statement(
      atomic ? `atomicStore(&${place}, ${toAtomic(value)})` : `${wordOf(place, word)} = ${value}`,
      condition,
    );
  }),
  spelling(gpu.Atomic, ([value, index], op, environment) => {
    const { place, toAtomic, fromAtomic } = elementAt(index, op, environment);
    return expression(fromAtomic(`${ATOMICS[op.attrs.kind]}(&${place}, ${toAtomic(value)})`));
  }),
  // WGSL's compare-exchange may fail although it finds what was expected.
  spelling(gpu.CompareExchange, ([expected, value, index], op, environment) => {
    const { place, toAtomic, fromAtomic } = elementAt(index, op, environment);
    const lines = (found: string): string[] => [
      "loop {",
      `  let attempt = atomicCompareExchangeWeak(&${place}, ${toAtomic(expected)}, ${toAtomic(value)});`,
      `  ${found} = ${fromAtomic("attempt.old_value")};`,
      `  if attempt.exchanged || ${found} != ${expected} { break; }`,
      "}",
    ];
    return { kind: "procedure", lines };
  }),
  spelling(gpu.TryExchange, ([condition, expected, value, index], op, environment) => {
    const { place, toAtomic, fromAtomic } = elementAt(index, op, environment);
    const old = fromAtomic("attempt.old_value");
    const lines = (found: string): string[] => [
      `${found} = ${expected};`,
      `if ${condition} {`,
      `  let attempt = atomicCompareExchangeWeak(&${place}, ${toAtomic(expected)}, ${toAtomic(value)});`,
      `  ${found} = select(${old}, ~${old}, !attempt.exchanged & (${old} == ${expected}));`,
      "}",
    ];
    return { kind: "procedure", lines };
  }),
  spelling(gpu.Barrier, () => statement("storageBarrier()")),

  spelling(gpu.Alloc, () => alias("")),
  spelling(gpu.SharedLoad, ([, index, word], op) => {
    const place = sharedPlace(index, op);
    if (holdsCounters(op)) return expression(`atomicLoad(&${place})`);
    return expression(wordOf(op.attrs.uniform ? `workgroupUniformLoad(&${place})` : place, word));
  }),
  spelling(gpu.SharedStore, ([, index, value, condition], op) => {
    const place = sharedPlace(index, op);
    return statement(holdsCounters(op) ? `atomicStore(&${place}, ${value})` : `${place} = ${value}`, condition);
  }),
  spelling(gpu.SharedIncrement, ([, index, condition], op) =>
    statement(`atomicAdd(&${sharedPlace(index, op)}, 1u)`, condition),
  ),
  spelling(gpu.SharedBarrier, () => statement("workgroupBarrier()")),

  spelling(gpu.LaneId, () => alias("lane")),
  spelling(gpu.Shuffle, ([value, lane]) => expression(`subgroupShuffle(${value}, ${lane})`)),
  spelling(gpu.ShuffleXor, ([value], { attrs }) => expression(`subgroupShuffleXor(${value}, ${attrs.mask}u)`)),
  spelling(gpu.WorkgroupMax, ([value], op) => {
    const isQuad = laneCount(op.result) === 4;
    return expression(isQuad ? `workgroup_max(${value}, thread_id)` : `workgroup_max(${value}.xyxy, thread_id).xy`);
  }),
  spelling(gpu.ZeroAccumulator, (_, { result }, { target }) => expression(`${matrixTypeName(result.type, target)}()`)),
  spelling(gpu.MatrixLoad, ([, index], op, { target }) => {
    const { attrs, result } = op;
    const type = matrixTypeName(result.type, target);
    return expression(
      `subgroupMatrixLoad<${type}, ${attrs.order}>(&quads, ${sharedIndex(index, op)}, ${attrs.stride}u)`,
    );
  }),
  spelling(gpu.MatrixStore, ([, index, value], op) =>
    statement(`subgroupMatrixStore<row_major>(&quads, ${sharedIndex(index, op)}, ${value}, ${op.attrs.stride}u)`),
  ),
  spelling(gpu.MatrixMultiply, (operands) => expression(`multiply_add(${operands.join(", ")})`)),
]);
