/** Finds the steps of a function that one kernel can serve, such as those for each layer of a model. */
import { array, formatAttr, formatLocation, type Op, shapeOf, tt, type Value } from "../../ir/index.js";

/** A kernel gets each memory from a multiple of this many elements on, which is as well aligned as the start. */
const BASE_ELEMENTS = 16;

export interface Likeness {
  /** Equal for steps that differ only in their inputs, and in where their part of each memory begins. */
  readonly key: string;
  /** The memories and scalar arguments that the step uses, in an order that like steps share. */
  readonly inputs: readonly Value[];
  /** The element of a memory below which the step touches none. */
  baseOf(memory: Value): number;
}

const isViewOf = (user: Op, source: Value): boolean => user.is(array.View) && user.operands.lastIndexOf(source) === 0;
const isOnlyViewed = (load: Op): boolean => [...load.result.users].every((user) => isViewOf(user, load.result));

/** The memory into which an op's index map leads directly. */
function mappedMemory(op: Op): Value | undefined {
  if (op.is(array.Store)) return op.named.memory;
  return op.is(array.View) ? op.named.source.definedBy(array.Load)?.source : undefined;
}

function basesOf(ops: readonly Op[]): Map<Value, number> {
  const bases = new Map<Value, number>();
  for (const op of ops) {
    if (op.is(array.Load) && !isOnlyViewed(op)) bases.set(op.source, 0);
    const memory = mappedMemory(op);
    if (!memory) continue;
    const mapped = op.is(array.Store) ? op.named.value : op.result;
    const [lowest] = array.reachOf(op.attrs as array.IndexMap, shapeOf(mapped.type));
    bases.set(memory, Math.min(lowest - (lowest % BASE_ELEMENTS), bases.get(memory) ?? Infinity));
  }
  return bases;
}

export function likenessOf(step: Op): Likeness {
  const ops = step.regions[0].walk();
  const bases = basesOf(ops);
  const baseOf = (memory: Value): number => bases.get(memory) ?? 0;
  const [numbers, inputs, lines] = [new Map<Value, number>(), [] as Value[], [] as string[]];
  const numberOf = (value: Value): number => {
    if (numbers.has(value)) return numbers.get(value) as number;
    numbers.set(value, numbers.size);
    if (step.encloses(value)) return numberOf(value);
    if (value.op?.has("pure")) describe(value.op);
    else lines.push(`input ${inputs.push(value)} ${value.type.text}`);
    return numberOf(value);
  };
  const describe = (op: Op): void => {
    const memory = mappedMemory(op);
    const attrs = memory ? { ...op.attrs, offset: (op.attrs.offset as number) - baseOf(memory) } : op.attrs;
    const defined = [...op.results, ...op.regions.flatMap(({ args }) => args)];
    const types = op.is(array.Load) && isOnlyViewed(op) ? [] : defined.map(({ type }) => type.text);
    // What may fail keeps its place in the source.
    const place = (op.is(tt.Assert) || op.is(array.Bound)) && op.location && formatLocation(op.location);
    lines.push(
      [op.def.name, op.operands.map(numberOf), formatAttr(attrs), defined.map(numberOf), types, place].join(" "),
    );
  };
  for (const op of [step, ...ops]) describe(op);
  return { key: lines.join("\n"), inputs, baseOf };
}
