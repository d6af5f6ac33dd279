import { incomingValues, isLoop, type Op, scf, type Value } from "../../ir/index.js";
import type { Variable } from "./indices.js";

/** The indices of a `forall` on which each value of its body may depend. */
export class Dependence {
  private readonly known = new Map<Value, readonly Variable[]>();

  constructor(
    private readonly loop: Op,
    private readonly variables: readonly Variable[],
  ) {
    const [body] = loop.regions;
    for (const [axis, index] of body.args.entries())
      this.known.set(index, variables[axis].extent > 1 ? [variables[axis]] : []);
    const values = body.walk().flatMap((op) => [...op.regions.flatMap(({ args }) => args), ...op.results]);
    while (values.filter((value) => this.update(value)).length > 0);
  }

  of(value: Value): readonly Variable[] {
    return this.known.get(value) ?? [];
  }

  /** Those on which the way through an op with regions depends. */
  ofControl(op: Op): Variable[] {
    if (op.is(scf.For)) return this.union([op.named.start, op.named.end, op.named.step]);
    return this.union(op.is(scf.While) ? op.regions[0].terminator.operands.slice(0, 1) : op.operands);
  }

  /** Those on which it depends whether an op runs. */
  private ofMask({ parent }: Op): Variable[] {
    return parent && parent !== this.loop ? [...this.ofControl(parent), ...this.ofMask(parent)] : [];
  }

  private union(values: readonly Value[]): Variable[] {
    return this.variables.filter((variable) => values.some((value) => this.of(value).includes(variable)));
  }

  private update(value: Value): boolean {
    const op = (value.op ?? value.block?.parent) as Op;
    const own = this.union(incomingValues(value) ?? (value.op ? op.operands : []));
    const control = op.regions.length > 0 ? this.ofControl(op) : [];
    // Each lane leaves a loop when it is done or off, and a load gives zero where it is off.
    const masks = op.has("reads") || (isLoop(op) && control.length > 0) ? this.ofMask(op) : [];
    const all = [...new Set([...this.of(value), ...own, ...control, ...masks])];
    const grew = all.length > this.of(value).length;
    this.known.set(value, all);
    return grew;
  }
}
