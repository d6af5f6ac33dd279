/** A copy of a row from some lane on, in which addresses and masks are taken to go on as they are there. */

import { backwardSlice, type IndexAnalysis } from "../../../analysis/index.js";
import {
  arith,
  type Builder,
  elementOf,
  i32,
  isScalar,
  numberOf,
  type Op,
  tt,
  type Value,
  view,
} from "../../../ir/index.js";
import { isUniform } from "../../cleanup/shape-patterns.js";
import { DIVISIONS, LANES } from "../machine.js";
import { highest, PIECEWISE, type Piecewise } from "./pieces.js";
import { type Row, RowBuilder, stepAlongRow } from "./row-builder.js";
import { isInWindow } from "./windows.js";

/** Pieces of fewer lanes are not worth a loop of their own. */
const SHORTEST_PIECE = 16;
const MAX_STEP = 2 ** 20;

/** The values that addresses, masks and costly quotients are computed from, which are best kept straight. */
function addressingOf({ regions: [body] }: Row): Set<Value> {
  const wanted = body.ops.flatMap((op) => {
    if (op.is(view.Make)) return view.partsOf(op.result).indices;
    if (DIVISIONS.includes(op.def))
      return op.operands.every((operand) => !operand.definedBy(arith.Constant)) ? op.result : [];
    return (view.isAccess(op) && view.maskOf(op)) || [];
  });
  return backwardSlice(wanted, ({ op }) => (op?.has("pure") && op.block === body ? op.operands : []));
}

/** An op of a rising line and of something that is the same in all lanes. */
interface Piece extends Piecewise {
  /** Which operand the line is. */
  readonly side: number;
  readonly step: number;
}

function pieceOf(analysis: IndexAnalysis, op: Op, operands: readonly Value[]): Piece | undefined {
  const rule = PIECEWISE.get(op.def);
  if (!rule) return undefined;
  const side = Number(isUniform(operands[0]) && (op.has("commutative") || op.is(arith.CmpI)));
  const [line, other] = [operands[side], operands.at(1 - side)];
  const step = (line && stepAlongRow(analysis, line)) ?? 0;
  if (step <= 0 || step > MAX_STEP || (other && !isUniform(other))) return undefined;
  const piecewise = rule(op, other, side === 1);
  return piecewise && { ...piecewise, side, step };
}

const isLong = ({ period = Infinity, step }: Piece): boolean => period >= SHORTEST_PIECE * step;

/** Short groups are straight within each vector, which the index analysis sees if they cannot be negative. */
const lacksSign = (analysis: IndexAnalysis, op: Op, { period = 1 }: Piece): boolean =>
  (op.is(arith.DivSI) || op.is(arith.RemSI)) && period > 0 && period % LANES === 0 && analysis.range(op.source).min < 0;

/** For each address or mask of the row that is straight only piece by piece, how long its pieces can be. */
export function pieceLengths(analysis: IndexAnalysis, row: Row): number[] {
  return [...addressingOf(row)].flatMap(({ op }) => {
    if (op?.block !== row.regions[0]) return [];
    if (op.is(view.Window)) return Infinity;
    const piece = pieceOf(analysis, op, op.operands);
    if (!piece || stepAlongRow(analysis, op.result) !== undefined) return [];
    if (isLong(piece)) return (piece.period ?? Infinity) / piece.step;
    return lacksSign(analysis, op, piece) ? Infinity : [];
  });
}

export class Stretch {
  readonly copy: RowBuilder;
  /** The stretch may be taken to end at a multiple of this, if it starts at one. */
  alignment = Infinity;
  /** How many lanes may follow the first, for each thing that was assumed. */
  readonly #rooms: Value[] = [];
  #lanes: Value | undefined;

  constructor(
    private readonly builder: Builder,
    private readonly analysis: IndexAnalysis,
    private readonly row: Row,
    private readonly start: Value,
    totals: readonly Value[],
  ) {
    const addressing = addressingOf(row);
    this.copy = new RowBuilder(builder, [row.attrs.length], analysis, totals);
    this.copy.copyRow(row, (op, operands) => {
      const straight = op.is(view.Window) || addressing.has(op.result) ? this.#straighten(op, operands) : undefined;
      return straight && [straight];
    });
  }

  /** The first lane at which something that was assumed may fail. */
  end(atMost: Value): Value {
    const { builder } = this;
    const room = this.#rooms.reduce(
      (least, next) => builder.binary(arith.MinUI, least, next),
      builder.sub(builder.sub(atMost, 1), this.start),
    );
    return builder.add(builder.add(this.start, 1), room);
  }

  #straighten(op: Op, operands: readonly Value[]): Value | undefined {
    const { builder, analysis, start } = this;
    if (op.is(view.Window)) {
      // An end that lies behind gives a huge room.
      const rooms = op.operands.map((end) => builder.sub(builder.sub(end, start), 1));
      this.#limit(op, 0, rooms, 1);
      return isInWindow(builder, start, op);
    }
    if (op.is(arith.Select)) return this.#choose(op, operands);
    const piece = pieceOf(analysis, op, operands);
    if (!piece || !(isLong(piece) || lacksSign(analysis, op, piece))) return undefined;
    const { side, step, rises } = piece;
    const first = this.#firstOf(operands[side]);
    const { min, max } = analysis.range(op.operands[side]);
    const headroom = (isSigned: boolean): Value | undefined =>
      min >= 0 && max < 2 ** 31 - MAX_STEP ? undefined : builder.sub(highest(builder, first, isSigned), first);
    if (!isLong(piece)) {
      this.#limit(op, Number.NaN, [builder.select(builder.compare("sge", first, 0), headroom(true) ?? first, 0)], step);
      return this.copy.apply(rises ? arith.RemUI : arith.DivUI, operands, {}, elementOf(first.type));
    }
    const built = piece.build({ builder, first, operand: operands[1 - side], headroom });
    this.#limit(op, rises ? step : 0, built.rooms, step);
    return this.#line(built.first, rises ? step : 0);
  }

  /** Of a line and a flatter one, as in `where(i < n, i, 0)`, only the steeper gets a stretch. */
  #choose(op: Op, [condition, ...arms]: readonly Value[]): Value | undefined {
    const { builder } = this;
    const [first, second] = arms.map((arm) => stepAlongRow(this.analysis, arm));
    if (!isScalar(condition.type) || first === undefined || second === undefined || first === second) return undefined;
    if (numberOf(condition) !== undefined) return undefined;
    const prefersTrue = Math.abs(first) > Math.abs(second);
    this.#limit(op, Number.NaN, [builder.select(condition, prefersTrue ? -1 : 0, prefersTrue ? 0 : -1)], 1);
    const [ifTrue, ifFalse] = arms.map((arm) => this.#firstOf(arm));
    return this.#line(builder.select(condition, ifTrue, ifFalse), prefersTrue ? first : second);
  }

  /** Notes that the op's result goes up by `rise`, for as long as a line of `step` stays within each room. */
  #limit(op: Op, rise: number, rooms: readonly (Value | undefined)[], step: number): void {
    const { builder } = this;
    for (const room of rooms.filter((each) => each !== undefined)) {
      const lanes = builder.binary(arith.DivUI, room, step);
      const capped = lanes.type === i32 ? lanes : builder.binary(arith.MinUI, lanes, this.row.attrs.length);
      this.#rooms.push(builder.cast(arith.TruncI, capped, i32));
      const run = this.analysis.run(op.result, 0);
      this.alignment = Math.min(this.alignment, run.step === rise ? run.length : 1);
    }
  }

  #riseToStart(step: number, { type }: Value): Value {
    return this.builder.mul(this.builder.cast(arith.ExtSI, this.start, elementOf(type)), step);
  }

  #firstOf(line: Value): Value {
    return this.builder.add(this.copy.startOf(line), this.#riseToStart(stepAlongRow(this.analysis, line) ?? 0, line));
  }

  /** The tile that is `first` where the stretch starts. */
  #line(first: Value, step: number): Value {
    if (step === 0) return first;
    const { inner } = this.copy;
    this.#lanes ??= inner.value(tt.MakeRange, [], { start: 0, end: this.row.attrs.length });
    const rise = inner.mul(inner.cast(arith.ExtSI, this.#lanes, elementOf(first.type)), step);
    return inner.add(rise, this.copy.tile(this.builder.sub(first, this.#riseToStart(step, first))));
  }
}
