import { type Formula, sourcesFirst, type Term } from "../analysis/index.js";
import { Builder, Value } from "../ir/index.js";

/** Builds each formula once, beside the value that it tells about. No op may be erased while this is in use. */
export class TermBuilder {
  readonly #built = new Map<Term, Value>();
  readonly #builders = new Map<Value, Builder>();

  readonly build = (wanted: Term): Value => {
    for (const term of sourcesFirst(wanted, (each) => (each instanceof Value ? [] : each.operands), this.#built)) {
      this.#built.set(term, term instanceof Value ? term : this.#insert(term));
    }
    return this.#built.get(wanted) as Value;
  };

  #insert({ def, operands, attrs, type, beside }: Formula): Value {
    const builder = this.#builders.get(beside) ?? Builder.following(beside);
    this.#builders.set(beside, builder);
    return builder.value(def, operands.map(this.build), attrs, type);
  }
}
