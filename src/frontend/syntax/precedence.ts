import type { IToken } from "chevrotain";
import type { BinaryOperator, CompareOperator, Expression, UnaryOperator } from "./ast.js";

const LEVELS = ["or", "and", "not", "<,<=,>,>=,==,!=,in,not in,is,is not", "|", "^", "&", "<<,>>", "+,-", "*,/,//,%,@"];
const PRECEDENCE = new Map(LEVELS.flatMap((level, rank) => level.split(",").map((operator) => [operator, rank])));
const COMPARISON = 3;
const SIGN = LEVELS.length;
const POWER = SIGN + 1;

interface Pending {
  readonly operator: string;
  readonly precedence: number;
  /** Where a prefix operator starts; undefined for an infix one. */
  readonly start?: number;
}

/**
 * Builds the tree of a run of operands and operators with two stacks. One flat grammar rule then does the work of a
 * dozen nested ones, which is quicker to analyse and to run, and needs no recursion however long the run is.
 */
export class OperatorRun {
  private readonly operands: Expression[] = [];
  private readonly pending: Pending[] = [];
  /** The nodes built here. Unlike one in parentheses, such a comparison or `and` is extended by the next operator. */
  private readonly open = new Set<Expression>();

  operand(operand: Expression): void {
    this.operands.push(operand);
  }

  prefix({ image, startOffset }: IToken): void {
    this.pending.push({ operator: image, precedence: image === "not" ? COMPARISON - 1 : SIGN, start: startOffset });
  }

  infix({ image: operator }: IToken): void {
    const precedence = PRECEDENCE.get(operator) ?? POWER;
    // `**` groups to the right, and binds tighter than a sign on its left.
    if (precedence !== POWER) this.reduce(precedence);
    this.pending.push({ operator, precedence });
  }

  finish(): Expression {
    this.reduce(0);
    return this.operands[0];
  }

  private reduce(precedence: number): void {
    for (let top = this.pending.at(-1); top && top.precedence >= precedence; top = this.pending.at(-1)) {
      this.pending.pop();
      const [right] = this.operands.splice(-1);
      const node = top.start === undefined ? this.join(top, right) : applyPrefix(top.operator, top.start, right);
      this.open.add(node);
      this.operands.push(node);
    }
  }

  private join({ operator, precedence }: Pending, right: Expression): Expression {
    const [left] = this.operands.splice(-1);
    const { source, start } = left;
    const { end } = right;
    const extensible = this.open.has(left);
    if (operator === "and" || operator === "or") {
      const operands = extensible && left.kind === "logical" && left.operator === operator ? left.operands : [left];
      operands.push(right);
      return { kind: "logical", source, start, end, operator, operands };
    }
    if (precedence !== COMPARISON) {
      return { kind: "binary", source, start, end, operator: operator as BinaryOperator, left, right };
    }
    const { operators, operands } = extensible && left.kind === "compare" ? left : { operators: [], operands: [left] };
    (operators as CompareOperator[]).push(operator as CompareOperator);
    operands.push(right);
    return { kind: "compare", source, start, end, operators, operands };
  }
}

function applyPrefix(operator: string, start: number, operand: Expression): Expression {
  const { source, end } = operand;
  if (operator === "await") return { kind: "unsupported", source, start, end, what: "'await'" };
  return { kind: "unary", source, start, end, operator: operator as UnaryOperator, operand };
}
