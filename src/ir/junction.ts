import { type Block, Op, Value } from "./core.js";
import { scf } from "./dialects/index.js";
import { generate } from "./lists.js";
import type { Type } from "./types.js";

/** An op's operands, or an owner's values, from `first` on. */
interface Run<Owner> {
  readonly owner: Owner;
  readonly first: number;
}

/**
 * A place where control flow hands values on, in numbered slots. A slot of `scf.for` has two inputs, the initial
 * and the yielded value, and two outputs, the body's argument and the result. `scf.while` has two junctions.
 */
export class Junction {
  private constructor(
    readonly op: Op,
    private readonly senders: readonly Run<Op>[],
    private readonly receivers: readonly Run<Op | Block>[],
  ) {}

  static allOf(op: Op): Junction[] {
    if (op.regions.length === 0) return [];
    const at = <Owner>(owner: Owner, first = 0): Run<Owner> => ({ owner, first });
    const [first, second] = op.regions;
    if (op.is(scf.For)) return [new Junction(op, [at(op, 3), at(first.terminator)], [at(first, 1), at(op)])];
    if (op.is(scf.If)) return [new Junction(op, [at(first.terminator), at(second.terminator)], [at(op)])];
    if (!op.is(scf.While)) return [];
    return [
      new Junction(op, [at(op), at(second.terminator)], [at(first)]),
      new Junction(op, [at(first.terminator, 1)], [at(second), at(op)]),
    ];
  }

  /** The slot of which `value` is an output. */
  static slotOf(value: Value): Slot | undefined {
    const op = value.op ?? value.block?.parent;
    if (!op?.regions.length) return undefined;
    for (const junction of Junction.allOf(op)) {
      const receiver = junction.receivers.find(({ owner }) => owner === value.owner);
      if (receiver && value.index >= receiver.first) return { junction, index: value.index - receiver.first };
    }
    return undefined;
  }

  get slots(): Slot[] {
    const [{ owner, first }] = this.receivers;
    return generate(valuesOf(owner).length - first, (index) => ({ junction: this, index }));
  }

  /** The ops that hand values on, in the order of `inputs`. */
  get sendingOps(): Op[] {
    return this.senders.map(({ owner }) => owner);
  }

  inputs(slot: number): Value[] {
    return this.senders.map(({ owner, first }) => owner.operands[first + slot]);
  }

  /** Where the inputs of a slot stand among the operands of their ops. */
  inputUses(slot: number): { op: Op; index: number }[] {
    return this.senders.map(({ owner, first }) => ({ op: owner, index: first + slot }));
  }

  outputs(slot: number): Value[] {
    return this.receivers.map(({ owner, first }) => valuesOf(owner)[first + slot]);
  }

  /** Adds a slot and gives its number. The IR is valid again once `connect` has given it inputs. */
  addSlot(type: Type, name?: string): number {
    for (const { owner } of this.receivers) valuesOf(owner).push(new Value(type, owner, name));
    const slot = valuesOf(this.receivers[0].owner).length - this.receivers[0].first - 1;
    for (const { owner } of this.senders) owner.setOperands([...owner.operands, this.outputs(slot)[0]]);
    return slot;
  }

  connect(slot: number, inputs: readonly Value[]): void {
    for (const [index, { owner, first }] of this.senders.entries()) owner.setOperand(first + slot, inputs[index]);
  }

  /** Later slots move down by one. */
  removeSlot(slot: number): void {
    for (const { owner, first } of this.senders) owner.setOperands(owner.operands.toSpliced(first + slot, 1));
    for (const { owner, first } of this.receivers) valuesOf(owner).splice(first + slot, 1);
  }
}

export interface Slot {
  readonly junction: Junction;
  readonly index: number;
}

function valuesOf(owner: Op | Block): Value[] {
  return owner instanceof Op ? owner.results : owner.args;
}

/** The values that control flow may hand on as `value`, if it is the output of a junction. */
export function incomingValues(value: Value): Value[] | undefined {
  const slot = Junction.slotOf(value);
  return slot?.junction.inputs(slot.index);
}
