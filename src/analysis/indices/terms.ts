// Arithmetic that is written down, and not built. A pass builds the terms that it takes up.
import {
  type Attrs,
  arith,
  constantOf,
  elementOf,
  i1,
  inferTypes,
  type Lane,
  type OpDef,
  type Type,
  toLane,
  Value,
} from "../../ir/index.js";

/** An op that does not exist yet. It would stand `beside` the value that it tells about, so as far outside loops. */
export interface Formula {
  readonly def: OpDef;
  readonly operands: readonly Term[];
  readonly attrs: Attrs;
  readonly type: Type;
  readonly beside: Value;
}

export type Term = Value | Formula;

function laneIn(term: Term): Lane | undefined {
  if (term instanceof Value) return constantOf(term);
  return term.def === arith.Constant ? (term.attrs.value as Lane) : undefined;
}

export function numberIn(term: Term): number | undefined {
  const lane = laneIn(term);
  return lane === undefined ? undefined : Number(lane);
}

/** Writes formulas about one value, and folds those that are constant. */
export class Formulas {
  constructor(private readonly beside: Value) {}

  constant(lane: Lane, type: Type): Term {
    return {
      def: arith.Constant,
      operands: [],
      attrs: { value: toLane(lane, elementOf(type)) },
      type,
      beside: this.beside,
    };
  }

  apply(
    def: OpDef,
    operands: readonly Term[],
    attrs: Attrs = {},
    type: Type = inferTypes(def, operands, attrs)[0],
  ): Term {
    const lanes = operands.map(laneIn).filter((lane) => lane !== undefined);
    if (!def.evaluate || lanes.length < operands.length) return { def, operands, attrs, type, beside: this.beside };
    const context = { operands: operands.map((operand) => elementOf(operand.type)), result: elementOf(type), attrs };
    return this.constant(def.evaluate(context)(...lanes), type);
  }

  add(lhs: Term, rhs: Term | number): Term {
    const term = this.#like(lhs, rhs);
    return numberIn(lhs) === 0 ? term : numberIn(term) === 0 ? lhs : this.apply(arith.AddI, [lhs, term]);
  }

  mul(lhs: Term, rhs: Term | number): Term {
    const term = this.#like(lhs, rhs);
    if (numberIn(lhs) === 0 || numberIn(term) === 1) return lhs;
    return numberIn(term) === 0 || numberIn(lhs) === 1 ? term : this.apply(arith.MulI, [lhs, term]);
  }

  compare(predicate: arith.IntPredicate, lhs: Term, rhs: Term | number): Term {
    return this.apply(arith.CmpI, [lhs, this.#like(lhs, rhs)], { predicate }, i1);
  }

  #like({ type }: Term, operand: Term | number): Term {
    return typeof operand === "number" ? this.constant(operand, type) : operand;
  }
}
