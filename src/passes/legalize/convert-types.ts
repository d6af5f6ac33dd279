import {
  applyPatterns,
  type Block,
  Builder,
  elementOf,
  type Module,
  Op,
  type OpDef,
  type Pattern,
  type ScalarType,
  type Type,
  Value,
  withElement,
} from "../../ir/index.js";
import { Expr, hasLooseFloats, type Scope, valuesOf } from "./expr.js";

/** The legal values that stand for one value. A value that was legal already has one part: itself. */
export type Parts = readonly Expr[];

/** Builds the parts of the op's result from the parts of its operands. The op still has its old types. */
export type Rule = (op: Op, operands: readonly Parts[], scope: Scope) => Parts;

/** How to do without some element types. */
export interface TypeConversion {
  /** The element types of the parts, or nothing if the type is legal. */
  partsOf(element: ScalarType): readonly ScalarType[] | undefined;
  /** An op that has no rule only moves its values about, so it gets their parts instead. */
  ruleFor(op: Op): Rule | undefined;
  /** Tidies the result. */
  readonly peepholes?: readonly Pattern[];
}

/** A table of rules, each for some kinds of op. */
export function rulesByOp<R = Rule>(entries: readonly [readonly OpDef[], R][]): ReadonlyMap<OpDef, R> {
  return new Map(entries.flatMap(([defs, rule]) => defs.map((def) => [def, rule] as const)));
}

/** Rewrites every op that takes or gives an illegal type, through loops and branches, and drops what goes unused. */
export function convertTypes(module: Module, conversion: TypeConversion): void {
  new Converter(conversion, hasLooseFloats(module)).run(module.body);
}

class Converter {
  private readonly parts = new Map<Value, readonly Value[]>();
  /** These stay until the end, so that a rule can look at what defined its op's operands. */
  private readonly replaced: Op[] = [];

  constructor(
    private readonly conversion: TypeConversion,
    private readonly looseFloats: boolean,
  ) {}

  run(body: Block): void {
    // A parameter keeps its place in the calling convention, so a target must read one that splits by other means.
    this.convertBlock(body, (parameter) => this.partTypes(parameter.type)?.length === 1);
    for (const op of this.replaced) {
      op.setOperands([]);
      op.block?.remove(op);
    }
    if (this.replaced.length > 0) applyPatterns(body, this.conversion.peepholes ?? []);
  }

  private partTypes(type: Type): Type[] | undefined {
    if (type.kind === "opaque") return undefined;
    return this.conversion.partsOf(elementOf(type))?.map((element) => withElement(type, element));
  }

  private readonly isIllegal = (value: Value): boolean => this.partTypes(value.type) !== undefined;

  private convertBlock(block: Block, converts: (arg: Value) => boolean = this.isIllegal): void {
    const args = block.args.splice(0);
    for (const arg of args) {
      const types = converts(arg) ? this.partTypes(arg.type) : undefined;
      const parts = types?.map((type) => new Value(type, block, arg.name));
      if (parts) this.parts.set(arg, parts);
      block.args.push(...(parts ?? [arg]));
    }
    for (const op of block.ops) {
      for (const region of op.regions) this.convertBlock(region);
      if (op.operands.some(this.isIllegal) || op.results.some(this.isIllegal)) this.convertOp(op);
    }
  }

  private convertOp(op: Op): void {
    const scope = { builder: Builder.before(op), looseFloats: this.looseFloats };
    const operands = op.operands.map((operand) => this.parts.get(operand) ?? [operand]);
    const rule = this.conversion.ruleFor(op);
    const asExprs = (parts: readonly Value[]): Parts => parts.map((part) => new Expr(scope, part));
    const results = rule ? valuesOf(rule(op, operands.map(asExprs), scope)) : this.retype(op, operands.flat());
    for (const result of op.results) {
      const parts = results.splice(0, this.partTypes(result.type)?.length ?? 1);
      for (const part of parts) part.name ??= result.name;
      if (this.isIllegal(result)) this.parts.set(result, parts);
      else result.replaceUses(parts[0]);
    }
    this.replaced.push(op);
  }

  /** The same op on the parts of its operands. It takes over the regions, which are converted already. */
  private retype(op: Op, operands: readonly Value[]): Value[] {
    const types = op.results.flatMap(({ type }) => this.partTypes(type) ?? [type]);
    const copy = new Op(op.def, { operands, attrs: op.attrs, types, regions: op.regions }, op.location);
    copy.moveBefore(op);
    return [...copy.results];
  }
}
