import type { Attrs } from "../attributes.js";
import { Builder } from "../builder.js";
import { RuleViolation } from "../constraints.js";
import { Block, Op, type OpParts, type Value } from "../core.js";
import { inferTypes, type OpDef } from "../definition.js";
import { suggestName } from "../diagnostics.js";
import { OPS } from "../dialects/index.js";
import type { Location } from "../location.js";
import type { Type } from "../types.js";
import { verifyInputs } from "../verifier.js";
import { type Branch, type LabelledBlock, structureBranches } from "./branches.js";
import { syntaxOf } from "./format.js";
import { HINT, OTHER_READERS, type Reading } from "./other-releases.js";
import { quotedSyntax } from "./syntax.js";
import { TypeParser } from "./type-parser.js";

export interface NamedArgument {
  readonly name: string;
  readonly type: Type;
  readonly attrs?: Attrs;
}

const VALUE_NAME = /%[\w$.-]+/y;

/** Reads ops and regions, and gives each `Syntax` the pieces that it is made of. */
export class OpParser extends TypeParser {
  readonly #visible = new Map<string, readonly Value[]>();
  /** The visible names, innermost region last. */
  readonly #defined: string[] = [];

  op(block: Block): void {
    const start = this.offset;
    const names = this.peek("%") ? this.resultNames() : [];
    const { reading, location } = this.reading(block, start);
    this.skipLocation();
    if (!reading) return;

    const { def, ...parsed } = reading;
    const op = new Op(def, this.complete(def, parsed, location), location);
    const count = names.reduce((sum, name) => sum + name.count, 0);
    if (count !== op.results.length && count > 0) {
      throw this.error(`${def.name} has ${op.results.length} results here, not ${count}`, location);
    }
    let next = 0;
    for (const { name, count } of names) {
      this.define(name, op.results.slice(next, next + count), location);
      next += count;
    }
    block.insert(op);
  }

  /** `{ ops }`. Arguments that the op has not named come from the first label. */
  region(args: readonly NamedArgument[] = [], implicitEnd?: OpDef): Block {
    const outerNames = this.#defined.length;
    const blocks = this.between("{", "}", () => {
      const found = [this.labelledBlock(args)];
      while (this.peek("^")) found.push(this.labelledBlock([]));
      return found;
    });
    for (const name of this.#defined.splice(outerNames)) this.#visible.delete(name);
    const block = blocks.length > 1 || blocks[0].branch ? structureBranches(blocks) : blocks[0].block;
    if (implicitEnd && !block.last?.has("terminator")) block.insert(this.bare(implicitEnd));
    return block;
  }

  emptyRegion(implicitEnd: OpDef): Block {
    const block = new Block();
    block.insert(this.bare(implicitEnd));
    return block;
  }

  valueName(): string {
    return this.take(VALUE_NAME, "a value such as %x").slice(1);
  }

  /** `%name: type {attrs}`. */
  argument(): NamedArgument {
    const name = this.valueName();
    this.expect(":");
    const argument = { name, type: this.type(), attrs: this.optionalDictionary() };
    this.skipLocation();
    return argument;
  }

  operand(): Value {
    const start = this.offset;
    const name = this.valueName();
    const index = this.look(/#\d/y) ? Number(this.take(/#\d+/y, "a result number").slice(1)) : 0;
    const value = this.#visible.get(name)?.[index];
    if (!value) throw this.error("this value is not defined", this.since(start), suggestName(name, this.#defined));
    return value;
  }

  /** The values that follow on this line, if any do. */
  operands(): Value[] {
    if (!this.peek("%") || !this.onSameLine()) return [];
    const operands = [this.operand()];
    while (this.look(/,\s*%/y) && this.accept(",")) operands.push(this.operand());
    return operands;
  }

  bracketedOperands(): Value[] {
    return this.list("[", "]", () => this.operand());
  }

  /** Reads the types of `values`, which the text repeats. */
  typesOf(values: readonly Value[]): void {
    values.forEach(({ type }, index) => {
      if (index > 0) this.expect(",");
      const start = this.offset;
      if (this.type() !== type) throw this.error(`the operand has the type ${type.text}`, this.since(start));
    });
  }

  /** `(operand types) -> result types`; gives the latter. */
  signature(operands: readonly Value[]): Type[] {
    this.between("(", ")", () => this.typesOf(operands));
    this.expect("->");
    return this.resultTypes();
  }

  private resultNames(): { name: string; count: number }[] {
    const names = this.separated(() => ({
      name: this.valueName(),
      count: this.accept(":") ? Number(this.take(/\d+/y, "a number of results")) : 1,
    }));
    this.expect("=");
    return names;
  }

  private reading(block: Block, opStart: number): { reading: Reading | undefined; location: Location } {
    const [start, quoted] = [this.offset, this.peek('"')];
    if (!this.atWord() && !quoted) throw this.expected("an op");
    const name = this.name();
    const [location, nameAt] = [this.since(opStart), this.since(start)];
    const readAs = (def: OpDef): Reading => ({ ...(quoted ? quotedSyntax : syntaxOf(def)).parse(this), def });
    const refuse = (message: string, help?: string): never => {
      throw this.error(message, nameAt, help);
    };
    const other = OTHER_READERS.get(name);
    if (other)
      return {
        location,
        reading: other({ parser: this, builder: new Builder(block, undefined, location), readAs, refuse }),
      };
    const def = OPS.get(name) ?? refuse(`'${name}' is not an op that tilec has`, suggestName(name, OPS.keys()));
    return { location, reading: readAs(def) };
  }

  private complete(def: OpDef, { operands = [], types, ...parsed }: Partial<OpParts>, location: Location): OpParts {
    const attrs = Object.fromEntries(Object.entries(parsed.attrs ?? {}).filter(([name]) => !HINT.test(name)));
    try {
      verifyInputs({ def, operands, attrs });
      const inferred = inferTypes(def, operands, attrs);
      // A format gives one type for all the results.
      const repeated = typeof def.syntax === "string" && inferred.length > 1 && types?.length === 1;
      const resultTypes = repeated ? inferred.map(() => types[0]) : (types ?? inferred);
      return { operands, attrs, types: resultTypes, regions: parsed.regions ?? [] };
    } catch (error) {
      throw error instanceof RuleViolation ? this.error(`${def.name}: ${error.message}`, location) : error;
    }
  }

  private labelledBlock(given: readonly NamedArgument[]): LabelledBlock {
    const start = this.offset;
    const label = this.peek("^") ? this.label() : undefined;
    const declared = label && this.peek("(") ? this.list("(", ")", () => this.argument()) : [];
    if (label) this.expect(":");
    const location = this.since(start);
    const block = new Block();
    for (const { name, type } of [...given, ...declared]) this.define(name, [block.addArgument(type)], location);
    while (!this.peek("}") && !this.peek("^")) {
      if (this.look(/cf\./y)) return { label, block, location, branch: this.branch() };
      this.op(block);
    }
    return { label, block, location };
  }

  private label(): string {
    return this.take(/\^[\w$.-]+/y, "a label such as ^bb1");
  }

  private branch(): Branch {
    const start = this.offset;
    const condition = this.accept("cf.br") ? undefined : this.branchCondition();
    const targets = this.separated(() => {
      const label = this.label();
      return { label, args: this.peek("(") ? this.between("(", ")", () => this.typedOperands()) : [] };
    });
    const location = this.since(start);
    if (targets.length !== (condition ? 2 : 1)) throw this.error("this is the wrong number of targets", location);
    this.skipLocation();
    return { condition, targets, location };
  }

  private branchCondition(): Value {
    this.expect("cf.cond_br");
    const condition = this.operand();
    this.expect(",");
    return condition;
  }

  private typedOperands(): Value[] {
    const operands = this.operands();
    this.expect(":");
    this.typesOf(operands);
    return operands;
  }

  private define(name: string, values: readonly Value[], location: Location): void {
    if (this.#visible.has(name)) throw this.error(`%${name} is already defined`, location);
    for (const value of values) value.name = /^\d+$/.test(name) ? undefined : name;
    this.#visible.set(name, values);
    this.#defined.push(name);
  }

  private bare(def: OpDef): Op {
    return new Op(def, { operands: [], attrs: {}, types: [], regions: [] }, this.since(this.consumed - 1));
  }
}
