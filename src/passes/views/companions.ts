import { backwardSlice, inOrderOfDefinition } from "../../analysis/index.js";
import { type Block, Builder, Junction, type Op, type Type, type Value } from "../../ir/index.js";

/** How to compute a companion beside a value, such as its low 32 bits. */
export interface CompanionRule {
  typeOf(value: Value): Type;
  /** The operands from whose companions `derive` makes that of the result, or nothing if it cannot. */
  sources(result: Value, op: Op): readonly Value[] | undefined;
  derive(result: Value, companions: readonly Value[], builder: Builder): Value;
  /** The companion of any other value. */
  start(value: Value, builder: Builder): Value;
}

/** Builds the companion of each wanted value next to it, and carries companions through loops and branches. */
export function buildCompanions(body: Block, wanted: Iterable<Value>, rule: CompanionRule): Map<Value, Value> {
  const sourcesOf = (value: Value): readonly Value[] | undefined => value.op && rule.sources(value, value.op);
  const companions = new Map<Value, Value>();
  const companionsOf = (values: readonly Value[]): Value[] => values.map((value) => companions.get(value) as Value);
  const connections: (() => void)[] = [];

  const slice = backwardSlice(wanted, (value) => {
    const slot = Junction.slotOf(value);
    if (!slot) return sourcesOf(value) ?? [];
    const { junction, index } = slot;
    if (!companions.has(value)) {
      const added = junction.addSlot(rule.typeOf(value), value.name);
      for (const [i, output] of junction.outputs(index).entries()) companions.set(output, junction.outputs(added)[i]);
      connections.push(() => junction.connect(added, companionsOf(junction.inputs(index))));
    }
    return junction.inputs(index);
  });

  for (const value of inOrderOfDefinition(body, slice)) {
    if (companions.has(value)) continue;
    const sources = sourcesOf(value);
    const builder = Builder.following(value);
    companions.set(value, sources ? rule.derive(value, companionsOf(sources), builder) : rule.start(value, builder));
  }
  for (const connect of connections) connect();
  return companions;
}
