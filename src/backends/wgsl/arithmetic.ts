// The WGSL expression for each op that only computes. Operands are names or literals, and so need no parentheses.
import { arith, elementOf, gpu, i1, math, type Op, type OpDef, tt, vector } from "../../ir/index.js";
import { shaped, typeName } from "./types.js";

export type Spelling = (operands: readonly string[], op: Op) => string;

const operandType = (op: Op): Op["result"]["type"] => op.source.type;
const onBools = (op: Op): boolean => elementOf(operandType(op)) === i1;

const infix =
  (operator: string): Spelling =>
  ([lhs, rhs]) =>
    `${lhs} ${operator} ${rhs}`;

const call =
  (name: string): Spelling =>
  (operands) =>
    `${name}(${operands.join(", ")})`;

const construct: Spelling = (operands, op) => `${typeName(op.result.type)}(${operands.join(", ")})`;

/** Reads the operands as signed. The true bool is then -1. */
const signed =
  (spell: Spelling): Spelling =>
  (operands, op) => {
    const convert = shaped(operandType(op), "i32");
    return spell(
      operands.map((operand) => (onBools(op) ? `(-${convert}(${operand}))` : `${convert}(${operand})`)),
      op,
    );
  };

const unsigned =
  (spell: Spelling): Spelling =>
  (operands, op) =>
    spell(onBools(op) ? operands.map((operand) => `${shaped(operandType(op), "u32")}(${operand})`) : operands, op);

/** Brings an integer back to the type of the result. A bool keeps the lowest bit. */
const wrapped =
  (spell: Spelling): Spelling =>
  (operands, op) => {
    const words = shaped(op.result.type, "u32");
    const value = `${words}(${spell(operands, op)})`;
    return elementOf(op.result.type) === i1 ? `(${value} & ${words}(1)) != ${words}()` : value;
  };

const onWords =
  (spell: Spelling): Spelling =>
  (operands, op) =>
    (onBools(op) ? wrapped(unsigned(spell)) : spell)(operands, op);

const onSigned = (spell: Spelling): Spelling => wrapped(signed(spell));
const itself: Spelling = ([operand]) => operand;
const reinterpret: Spelling = ([operand], op) => `bitcast<${typeName(op.result.type)}>(${operand})`;

const RELATIONS: Readonly<Record<string, string>> = { eq: "==", ne: "!=", lt: "<", le: "<=", gt: ">", ge: ">=" };

/** Only ordered float comparisons are left: the others have become tests of bits. */
const compare: Spelling = (operands, op) => {
  const predicate = op.attrs.predicate as string;
  const spell = infix(RELATIONS[predicate.slice(-2)]);
  if (op.is(arith.CmpF)) return spell(operands, op);
  return (predicate.startsWith("s") ? signed(spell) : unsigned(spell))(operands, op);
};

/** For a builtin that takes no vectors. */
const laneByLane =
  (spell: (...lanes: string[]) => string): Spelling =>
  (operands, op) => {
    const { type } = op.result;
    if (type.kind !== "vector") return spell(...operands);
    return construct(
      [..."xyzw".slice(0, type.lanes)].map((lane) => spell(...operands.map((operand) => `${operand}.${lane}`))),
      op,
    );
  };

export const ARITHMETIC: ReadonlyMap<OpDef, Spelling> = new Map<OpDef, Spelling>([
  [arith.AddI, onWords(infix("+"))],
  [arith.SubI, onWords(infix("-"))],
  [arith.MulI, onWords(infix("*"))],
  [arith.DivUI, onWords(infix("/"))],
  [arith.RemUI, onWords(infix("%"))],
  [arith.DivSI, onSigned(infix("/"))],
  [arith.RemSI, onSigned(infix("%"))],
  [arith.AndI, infix("&")],
  [arith.OrI, infix("|")],
  [arith.XOrI, (operands, op) => infix(onBools(op) ? "!=" : "^")(operands, op)],
  [arith.ShLI, onWords(infix("<<"))],
  [arith.ShRUI, onWords(infix(">>"))],
  [arith.ShRSI, wrapped(([value, count], op) => `${signed(itself)([value], op)} >> ${unsigned(itself)([count], op)}`)],
  [arith.MinUI, onWords(call("min"))],
  [arith.MaxUI, onWords(call("max"))],
  [arith.MinSI, onSigned(call("min"))],
  [arith.MaxSI, onSigned(call("max"))],
  [arith.CmpI, compare],
  [arith.CmpF, compare],
  [arith.Select, ([condition, ifTrue, ifFalse]) => `select(${ifFalse}, ${ifTrue}, ${condition})`],

  [arith.AddF, infix("+")],
  [arith.SubF, infix("-")],
  [arith.MulF, infix("*")],
  [arith.DivF, infix("/")],
  [arith.NegF, ([x]) => `-${x}`],
  [arith.MaxNumF, call("max")],
  [arith.MinNumF, call("min")],
  [math.AbsF, call("abs")],
  [math.Ceil, call("ceil")],
  [math.Floor, call("floor")],
  [math.Trunc, call("trunc")],
  [math.RoundEven, call("round")],
  [math.Sqrt, call("sqrt")],
  [math.Rsqrt, call("inverseSqrt")],
  [math.Exp, call("exp")],
  [math.Exp2, call("exp2")],
  [math.Log, call("log")],
  [math.Log2, call("log2")],
  [math.Fma, call("fma")],

  [arith.ExtUI, construct],
  [arith.ExtSI, onSigned(itself)],
  [arith.TruncI, wrapped(itself)],
  [arith.UIToFP, construct],
  [arith.SIToFP, signed(construct)],
  [arith.FPToUI, wrapped(itself)],
  [arith.FPToSI, wrapped(([x], op) => `${shaped(op.result.type, "i32")}(${x})`)],
  [arith.Bitcast, reinterpret],
  [tt.Bitcast, reinterpret],
  [gpu.DecodeF16, laneByLane((bits) => `unpack2x16float(${bits}).x`)],
  [gpu.LargerHalves, laneByLane((x, y) => `bitcast<u32>(max(bitcast<vec2<f16>>(${x}), bitcast<vec2<f16>>(${y})))`)],
  [gpu.EncodeF16, laneByLane((x) => `bitcast<u32>(vec2<f16>(f16(${x}), 0))`)],
  [gpu.EncodeF16Pair, laneByLane((low, high) => `bitcast<u32>(vec2<f16>(vec2(${low}, ${high})))`)],

  [vector.FromElements, construct],
  [vector.AnyTrue, call("any")],
  [vector.AllTrue, call("all")],
]);
