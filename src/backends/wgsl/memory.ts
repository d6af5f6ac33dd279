// The WGSL for each op that reaches beyond its own thread: arguments, bindings, workgroup memory and subgroups.

import type { WebGpuTarget } from "../../abi/target.js";
import { gpu, HALF_WORD, laneCount, type Op, type OpDef, type OpOf, type ShaderAttrs, tt } from "../../ir/index.js";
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
  /** Between the words that the body computes with, and the type of the binding. */
  fromWords(words: string): string;
  toWords(value: string): string;
}

function elementAt(index: string, op: Op<{ readonly binding: number }>, { bindings, shader }: Environment): Element {
  const { atomic, words } = shader.bindings[op.attrs.binding];
  const element = { place: `${bindings[op.attrs.binding]}[${index}]`, atomic: atomic !== undefined };
  if (words === HALF_WORD) {
    const fromWords = (word: string): string => `bitcast<vec2<f16>>(${word}).x`;
    return { ...element, fromWords, toWords: (half) => `bitcast<u32>(vec2(${half}, 0))` };
  }
  const converting = (type: string) => (text: string) => (atomic === "signed" ? `${type}(${text})` : text);
  return { ...element, fromWords: converting("i32"), toWords: converting("u32") };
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
    const { place, atomic, toWords } = elementAt(index, op, environment);
    const read = toWords(atomic ? `atomicLoad(&${place})` : wordOf(place, word));
    if (condition === "true") return expression(read);
    return { kind: "procedure", lines: (found) => [`if ${condition} { ${found} = ${read}; }`] };
  }),
  spelling(gpu.Store, ([condition, value, index, word], op, environment) => {
    const { place, atomic, fromWords } = elementAt(index, op, environment);
    return statement(
      atomic ? `atomicStore(&${place}, ${fromWords(value)})` : `${wordOf(place, word)} = ${fromWords(value)}`,
      condition,
    );
  }),
  spelling(gpu.Atomic, ([value, index], op, environment) => {
    const { place, fromWords, toWords } = elementAt(index, op, environment);
    return expression(toWords(`${ATOMICS[op.attrs.kind]}(&${place}, ${fromWords(value)})`));
  }),
  // WGSL's compare-exchange may fail although it finds what was expected.
  spelling(gpu.CompareExchange, ([expected, value, index], op, environment) => {
    const { place, fromWords, toWords } = elementAt(index, op, environment);
    const lines = (found: string): string[] => [
      "loop {",
      `  let attempt = atomicCompareExchangeWeak(&${place}, ${fromWords(expected)}, ${fromWords(value)});`,
      `  ${found} = ${toWords("attempt.old_value")};`,
      `  if attempt.exchanged || ${found} != ${expected} { break; }`,
      "}",
    ];
    return { kind: "procedure", lines };
  }),
  spelling(gpu.TryExchange, ([condition, expected, value, index], op, environment) => {
    const { place, fromWords, toWords } = elementAt(index, op, environment);
    const old = toWords("attempt.old_value");
    const lines = (found: string): string[] => [
      `${found} = ${expected};`,
      `if ${condition} {`,
      `  let attempt = atomicCompareExchangeWeak(&${place}, ${fromWords(expected)}, ${fromWords(value)});`,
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
    const isPair = laneCount(op.result) === 2;
    return expression(isPair ? `workgroup_max(${value}, thread_id)` : `workgroup_max(vec2(${value}), thread_id).x`);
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
