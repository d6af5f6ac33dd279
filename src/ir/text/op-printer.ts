import { type AttrStyle, type Attrs, formatAttr, quote } from "../attributes.js";
import type { Block, Op, Value } from "../core.js";
import { type OpDef, typesOf } from "../definition.js";
import { formatShaped, type Type } from "../types.js";
import { syntaxOf } from "./format.js";
import { nameHintOf, UniqueNames } from "./names.js";
import type { TextWriter } from "./writer.js";

interface RegionStyle {
  /** The arguments have not been printed with the op, and need a label. */
  readonly label?: boolean;
  /** A terminator that is left out when it has no operands. */
  readonly implicitEnd?: OpDef;
}

/** Prints ops, and gives each `Syntax` the pieces that it is made of. */
export class OpPrinter {
  /** The text of each layout, with the short name that types use for it. */
  readonly layoutAliases = new Map<string, string>();
  readonly #names = new Map<Value, string>();
  readonly #unique = new UniqueNames();
  #nextNumber = 0;

  constructor(private readonly writer: TextWriter) {}

  op(op: Op): void {
    const syntax = syntaxOf(op.def);
    const results = op.results.length > 0 ? `${this.values(op.results)} = ` : "";
    this.writer.line(results + (syntax.quoted ? quote(op.def.name) : op.def.name), op.location);
    syntax.print(op, this);
  }

  region(block: Block, { label, implicitEnd }: RegionStyle = {}): void {
    const location = block.parent?.location;
    this.write("{");
    if (label && block.args.length > 0) {
      const args = block.args.map((arg) => `${this.value(arg)}: ${this.type(arg.type)}`);
      this.writer.line(`^bb0(${args.join(", ")}):`, location);
    }
    this.writer.indented(() => {
      for (const op of block.ops) if (op.def !== implicitEnd || op.operands.length > 0) this.op(op);
    });
    this.writer.line("}", location);
  }

  write(text: string): void {
    this.writer.append(text);
  }

  /** Writes the attributes, if there are any. */
  dictionary(attrs: Attrs, style: AttrStyle): void {
    const text = formatAttr(attrs, style);
    if (text !== "{}") this.write(` ${text}`);
  }

  value(value: Value): string {
    let name = this.#names.get(value);
    if (name === undefined) {
      const hint = nameHintOf(value);
      name = `%${hint === undefined ? this.#nextNumber++ : this.#unique.fresh(hint)}`;
      this.#names.set(value, name);
    }
    return name;
  }

  values(values: readonly Value[]): string {
    return values.map((value) => this.value(value)).join(", ");
  }

  type(type: Type): string {
    if (type.kind !== "tensor" || !type.layout) return type.text;
    const layout = formatAttr(type.layout);
    const alias = this.layoutAliases.get(layout) ?? `#layout${this.layoutAliases.size}`;
    this.layoutAliases.set(layout, alias);
    return `tensor<${formatShaped(type.shape, type.element)}, ${alias}>`;
  }

  typesOf(values: readonly Value[]): string {
    return values.map(({ type }) => this.type(type)).join(", ");
  }

  /** One type alone, and any other number in parentheses. */
  resultTypes(types: readonly Type[]): string {
    const list = types.map((type) => this.type(type)).join(", ");
    return types.length === 1 ? list : `(${list})`;
  }

  signature(op: Op): string {
    return `(${this.typesOf(op.operands)}) -> ${this.resultTypes(typesOf(op.results))}`;
  }
}
