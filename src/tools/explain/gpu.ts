import { lower } from "../../driver/pipeline.js";
import {
  elementCount,
  gpu,
  laneCount,
  type Module,
  type Op,
  shaderAttr,
  shaderOf,
  shapeOf,
  sharedBytes,
  tt,
  type Value,
  view,
  webGpuTargetOf,
} from "../../ir/index.js";
import { elementsPerThread, estimateRegisters, ownerOf } from "../../passes/gpu/index.js";
import { counted } from "../words.js";
import { arrayNameOf, kindOf } from "./accesses.js";
import type { GpuExplanation, GpuTile } from "./report.js";
import { sourceLineOf } from "./source-line.js";
import { distinct, type TargetReport } from "./target.js";

/** The most that NVIDIA's and AMD's GPUs give a thread. Values beyond it spill to memory. */
const REGISTER_LIMIT = 255;
/** How much of a tile gets a map of its threads. */
const CORNER = { side: 64, row: 1024 } as const;

export function explainGpu(layout: Module, views: Module): TargetReport<GpuExplanation> {
  const low = lower(layout.clone(), "low");
  const explanation: GpuExplanation = {
    threads: shaderAttr(layout, "threads"),
    registers: { used: estimateRegisters(layout), limit: REGISTER_LIMIT },
    workgroupBytes: { used: sharedBytes(shaderOf(low)), limit: webGpuTargetOf(low).maxWorkgroupBytes },
    barriers: low.body.opsOf(gpu.SharedBarrier).length + low.body.opsOf(gpu.Barrier).length,
    tiles: distinct(layout.body.walk().flatMap(describeTile)),
  };
  const { threads, registers } = explanation;
  const [written, held] = [views, layout].map(largestAccess);
  const warnings: string[] = [];
  if (registers.used > registers.limit) {
    warnings.push(
      `BLOCK is too large for a GPU: a thread needs about ${registers.used} registers, so some spill to memory`,
    );
  } else if (held < written) {
    const chunks = `so a program takes its ${counted(written, "element")} in chunks, one after another`;
    warnings.push(`BLOCK is too large for a GPU's registers, ${chunks}; a smaller one would spread them over the GPU`);
  }
  const idle = `on a GPU, a tile of ${counted(written, "element")} leaves ${threads - written} of ${threads} threads idle`;
  return { explanation, warnings, notes: written < threads ? [idle] : [] };
}

function largestAccess({ body }: Module): number {
  const sizes = body.walk().map((op) => (view.isAccess(op) ? laneCount(view.viewOf(op)) : 1));
  return sizes.reduce((largest, size) => Math.max(largest, size), 1);
}

function describeTile(op: Op): GpuTile[] {
  if (!op.is(tt.Dot) && !view.isAccess(op)) return [];
  const tile = op.is(view.Store) ? op.named.value : op.result;
  if (tile.type.kind !== "tensor") return [];
  const label = op.is(tt.Dot) ? "dot" : `${kindOf(op)} ${arrayNameOf(op)}`;
  const { shape } = tile.type;
  return [
    { label, shape, at: sourceLineOf(op.location), elementsPerThread: elementsPerThread(tile), owners: ownersOf(tile) },
  ];
}

/** Leading axes are folded into the rows. */
function ownersOf(tile: Value): number[][] {
  const shape = shapeOf(tile.type);
  const columns = shape[shape.length - 1];
  const rows = elementCount(shape) / columns;
  return Array.from({ length: Math.min(rows, CORNER.side) }, (_, row) =>
    Array.from({ length: Math.min(columns, rows > 1 ? CORNER.side : CORNER.row) }, (_, column) =>
      ownerOf(tile, row * columns + column),
    ),
  );
}
