/** Python's operators on tiles. */
import { arith, type Builder, type NoAttrs, type OpDef, tt } from "../../ir/index.js";
import { failOperands } from "../python/operators.js";
import { entry, fail, isNumber, type Operator, type PyNumber, type PyValue } from "../python/values.js";
import type { OrderOperator, UnaryOperator } from "../syntax/ast.js";
import { cast } from "./casts.js";
import { float32, int1, int64 } from "./data-types.js";
import { type Purpose, promote } from "./promotion.js";
import { broadcastAll } from "./shapes.js";
import { Tile, toTile, valuesOf } from "./tile.js";

/** The op for each class of operand. */
export interface OpFamily {
  readonly signed?: OpDef<NoAttrs>;
  readonly unsigned?: OpDef<NoAttrs>;
  readonly float?: OpDef<NoAttrs>;
  readonly purpose?: Purpose;
}

const onInts = (def: OpDef<NoAttrs>): OpFamily => ({ signed: def, unsigned: def });

const FAMILIES: Readonly<Partial<Record<Operator, OpFamily>>> = {
  "+": { ...onInts(arith.AddI), float: arith.AddF },
  "-": { ...onInts(arith.SubI), float: arith.SubF },
  "*": { ...onInts(arith.MulI), float: arith.MulF },
  "/": { float: arith.DivF, purpose: "division" },
  "//": { signed: arith.DivSI, unsigned: arith.DivUI, purpose: "division" },
  "%": { signed: arith.RemSI, unsigned: arith.RemUI, float: arith.RemF, purpose: "division" },
  "&": onInts(arith.AndI),
  "|": onInts(arith.OrI),
  "^": onInts(arith.XOrI),
  "<<": onInts(arith.ShLI),
};

const RELATIONS = { "<": "lt", "<=": "le", ">": "gt", ">=": "ge", "==": "eq", "!=": "ne" } as const;

const REMEDIES: Readonly<Partial<Record<Operator, string>>> = {
  "**": "multiply, or use tl.exp2 or libdevice.pow",
  "@": "use tl.dot",
  "//": "for floats, write tl.floor(a / b)",
};

function isPointer(value: PyValue): value is Tile & { readonly isRuntime: true } {
  return value instanceof Tile && value.dtype.kind === "pointer";
}

export function applyBinary(builder: Builder, operator: Operator, left: PyValue, right: PyValue): Tile {
  if (!(left instanceof Tile || isNumber(left)) || !(right instanceof Tile || isNumber(right))) {
    return failOperands(operator, left, right);
  }
  if (operator === "and" || operator === "or") {
    return applyBinary(
      builder,
      operator === "and" ? "&" : "|",
      asBool(operator, toTile(builder, left)),
      asBool(operator, toTile(builder, right)),
    );
  }
  if (isPointer(left) || isPointer(right)) return movePointer(operator, toTile(builder, left), toTile(builder, right));
  if (operator in RELATIONS)
    return compareTiles(operator as OrderOperator, toTile(builder, left), toTile(builder, right));
  const family = operator === ">>" ? shiftRight(left, right) : entry(FAMILIES, operator);
  if (!family) return fail(`'${operator}' does not work on run-time values`, REMEDIES[operator]);
  const operands = promote(builder, left, right, family.purpose);
  const dividesInts = operator === "/" && operands[0].dtype.isInteger;
  return applyFamily(operator, family, dividesInts ? operands.map((operand) => cast(operand, float32)) : operands);
}

/** The operands have one type and shape. */
export function applyFamily(name: string, family: OpFamily, operands: readonly Tile[]): Tile {
  const [first] = operands;
  const { dtype, builder } = first;
  const def = {
    float: family.float,
    int: dtype.signed ? family.signed : family.unsigned,
    bool: family.unsigned,
    pointer: undefined,
  }[dtype.kind];
  if (!def) return fail(`'${name}' has invalid operands of type ${dtype.name}`, entry(REMEDIES, name));
  return first.with(builder.value(def, valuesOf(operands)));
}

/** The sign comes from the first operand that is a tile, before promotion. */
function shiftRight(left: Tile | PyNumber, right: Tile | PyNumber): OpFamily {
  const tile = left instanceof Tile ? left : (right as Tile);
  return onInts(tile.dtype.signed ? arith.ShRSI : arith.ShRUI);
}

function compareTiles(operator: OrderOperator, left: Tile, right: Tile): Tile {
  const [a, b] = promote(left.builder, left, right);
  const relation = RELATIONS[operator];
  const onFloats = relation === "ne" ? "une" : (`o${relation}` as const);
  const onInts =
    relation === "eq" || relation === "ne" ? relation : (`${a.dtype.signed ? "s" : "u"}${relation}` as const);
  return a.with(a.builder.compare(a.dtype.kind === "float" ? onFloats : onInts, a.value, b.value), int1);
}

function movePointer(operator: Operator, left: Tile, right: Tile): Tile {
  const [pointer, offset] = operator === "+" && right.dtype.kind === "pointer" ? [right, left] : [left, right];
  if ((operator !== "+" && operator !== "-") || !offset.dtype.isInteger) {
    const help = "a pointer can only move by an integer; read what it points to with tl.load";
    return fail(`'${operator}' cannot take ${left.description} and ${right.description}`, help);
  }
  // tt.addptr reads its offset as signed.
  const signed = offset.dtype.signed ? offset : cast(offset, int64);
  const [base, step] = broadcastAll([pointer, operator === "-" ? applyUnary("-", signed) : signed]);
  return base.with(base.builder.value(tt.AddPtr, [base.value, step.value]));
}

function asBool(operator: string, tile: Tile): Tile {
  return tile.dtype === int1
    ? tile
    : fail(`'${operator}' needs bools, but this is ${tile.description}`, "compare it: x != 0");
}

export function applyUnary(operator: UnaryOperator, tile: Tile): Tile {
  const { builder, dtype, value } = tile;
  if (operator === "not") return tile.with(builder.not(asBool(operator, tile).value));
  if (operator === "~" ? !dtype.isInteger : dtype.kind === "pointer")
    fail(`'${operator}' cannot take ${tile.description}`);
  if (operator === "+") return tile;
  if (operator === "~") return tile.with(builder.not(value));
  return tile.with(builder.sub(dtype.kind === "float" ? -0 : 0, value));
}

/** `tl.where`. */
export function select(condition: Tile, ifTrue: PyValue, ifFalse: PyValue): Tile {
  const { builder } = condition;
  const [a, b] = [ifTrue, ifFalse].map((choice) => (isNumber(choice) ? choice : toTile(builder, choice)));
  const choices = isPointer(a) || isPointer(b) ? [toTile(builder, a), toTile(builder, b)] : promote(builder, a, b);
  if (choices[0].dtype !== choices[1].dtype)
    fail(`cannot choose between ${choices[0].description} and ${choices[1].description}`);
  const [test, first, second] = broadcastAll([cast(condition, int1), ...choices]);
  return first.with(builder.select(test.value, first.value, second.value));
}
