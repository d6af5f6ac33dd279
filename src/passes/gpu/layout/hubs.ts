// What each op demands of layouts. An op works in the layout of its largest tile, its hub, and each of its other
// tiles must have the hub's layout with some bits renamed or dropped.
import {
  gpu,
  Junction,
  laneCount,
  type Op,
  type OpDef,
  type OpOf,
  type Shape,
  shapeOf,
  sourceAxes,
  stridesOf,
  tt,
  type Value,
  view,
} from "../../../ir/index.js";
import { type BitMap, unbroadcasting, weighing } from "../bit-layout.js";

export interface Port {
  readonly value: Value;
  /** From the hub's index to the value's. */
  readonly map: BitMap;
  /** Where the value is an operand. Absent for a result. */
  readonly use?: { readonly op: Op; readonly index: number };
}

/** Tiles whose layouts are decided together. */
export interface Hub {
  readonly op: Op;
  readonly shape: Shape;
  readonly ports: readonly Port[];
}

const same: BitMap = (bit) => bit;
const isTile = ({ value }: Port): boolean => value.type.kind === "tensor";

const operandsOf = (op: Op, map: BitMap = same): Port[] =>
  op.operands.map((value, index) => ({ value, map, use: { op, index } }));
const resultsOf = (op: Op, map: BitMap = same): Port[] => op.results.map((value) => ({ value, map }));

type Rule = (op: Op) => { shape: Shape; ports: Port[] };

/** The hub is the result, and `mapOf` leads to the operands. */
const fromResult =
  (mapOf: (op: Op, shape: Shape) => BitMap): Rule =>
  (op) => {
    const shape = shapeOf(op.result.type);
    return { shape, ports: [...resultsOf(op), ...operandsOf(op, mapOf(op, shape))] };
  };

/** The hub is the operands, and the results lack an axis. */
const dropping =
  (axisOf: (op: Op) => number): Rule =>
  (op) => {
    const shape = shapeOf(op.source.type);
    const strides = stridesOf(shapeOf(op.result.type)).toSpliced(axisOf(op), 0, 0);
    return { shape, ports: [...operandsOf(op), ...resultsOf(op, weighing(shape, strides))] };
  };

/** The first `count` operands go through workgroup memory, so any layout will do for them. */
const staging =
  (count: number): Rule =>
  (op) => ({ shape: shapeOf(op.result.type), ports: [...resultsOf(op), ...operandsOf(op).slice(count)] });

const access: Rule = (op) => {
  const shape = shapeOf(view.viewOf(op).type);
  const indices = operandsOf(view.viewOf(op).op as Op).filter(isTile);
  const lanes = indices.map((port) => ({ ...port, map: unbroadcasting(shape, shapeOf(port.value.type)) }));
  return { shape, ports: [...resultsOf(op), ...operandsOf(op), ...lanes] };
};

/** Maps the index of a broadcast or transposed tile to that of its source. */
function towardSource(op: Op, shape: Shape): BitMap {
  const source = shapeOf(op.source.type);
  const weights = sourceAxes(op)?.map((axis) => (source[axis] > 1 ? stridesOf(source)[axis] : 0));
  return weighing(shape, weights ?? []);
}

const RULES = new Map<OpDef, Rule>([
  [tt.Broadcast, fromResult(towardSource)],
  [tt.Trans, fromResult(towardSource)],
  [tt.Join, fromResult(() => (bit) => bit >> 1)],
  [tt.Cat, fromResult((op) => (bit) => bit % laneCount(op.source))],
  [tt.Split, dropping((op) => shapeOf(op.result.type).length)],
  [tt.Reduce, dropping((op) => (op as OpOf<typeof tt.Reduce>).attrs.axis)],
  [tt.Dot, staging(2)],
  [tt.Gather, staging(1)],
  [gpu.ConvertLayout, staging(1)],
  ...[view.Load, view.Store, view.AtomicRMW, view.AtomicCAS].map((def): [OpDef, Rule] => [def, access]),
]);

/** The hub of an op that has no rule of its own: all its tiles are alike. */
const alike: Rule = (op) => {
  const ports = [...resultsOf(op), ...operandsOf(op)].filter(isTile);
  return { shape: ports.length > 0 ? shapeOf(ports[0].value.type) : [], ports };
};

function hub(op: Op, { shape, ports }: ReturnType<Rule>): Hub {
  return { op, shape, ports: ports.filter(isTile) };
}

/** An op's main hub comes first. Each other one holds tiles whose layout is of no concern to the rest. */
export function hubsOf(op: Op): Hub[] {
  if (op.is(view.Make) || (op.has("terminator") && op.parent)) return [];
  const junctions = Junction.allOf(op);
  if (junctions.length > 0) return junctions.flatMap(slotHubs);
  const apart = (ports: Port[]): Hub => hub(op, { shape: shapeOf(ports[0].value.type), ports });
  const operands = operandsOf(op);
  let hubs: Hub[];
  if (op.is(tt.Histogram)) hubs = [apart(resultsOf(op)), apart(operands)];
  else if (op.is(gpu.MatrixDot)) hubs = operands.map((port) => apart([port]));
  else {
    const main = hub(op, (RULES.get(op.def) ?? alike)(op));
    const staged = operands.filter(
      ({ use }) => !main.ports.some((port) => port.use?.op === op && port.use.index === use?.index),
    );
    hubs = [main, ...staged.map((port) => apart([port]))];
  }
  return hubs.filter(({ ports }) => ports.length > 0);
}

/** All the values of a slot of a loop or branch are alike. */
function slotHubs(junction: Junction): Hub[] {
  return junction.slots.flatMap(({ index }) => {
    const outputs = junction.outputs(index);
    if (outputs[0].type.kind !== "tensor") return [];
    const inputs = junction.inputUses(index).map((use) => ({ value: use.op.operands[use.index], map: same, use }));
    const ports = [...outputs.map((value) => ({ value, map: same })), ...inputs];
    return { op: junction.op, shape: shapeOf(outputs[0].type), ports };
  });
}
