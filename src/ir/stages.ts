// What may be left when each stage is done. The verifier holds a module to it.
import type { OpDef } from "./definition.js";
import { cpu, gpu, tt } from "./dialects/index.js";
import type { Stage } from "./module.js";
import type { Type } from "./types.js";

/** What a stage changes: it may use all that the one before it may, and more, and less. */
interface StageRule {
  /** Whole dialects, by name, and single ops. */
  readonly adds?: readonly (string | OpDef)[];
  readonly removes: readonly (string | OpDef)[];
  /** No op may have a result of these kinds. */
  readonly removesTypes?: readonly Type["kind"][];
}

const DESCRIPTOR_OPS = [tt.MakeDescriptor, tt.DescriptorLoad, tt.DescriptorStore, tt.DescriptorReduce];

const RULES: Readonly<Record<Stage, StageRule>> = {
  ttir: {
    adds: ["tt", "arith", "math", "scf", tt.Poison, gpu.Barrier],
    removes: [
      tt.Call,
      tt.MapElementwise,
      tt.DotScaled,
      tt.AtomicLoad,
      tt.AtomicStore,
      tt.AtomicPoll,
      ...DESCRIPTOR_OPS,
    ],
  },
  views: { adds: ["view"], removes: [tt.AddPtr, tt.Load, tt.Store, tt.AtomicRMW, tt.AtomicCAS] },
  layout: { adds: ["cpu", "gpu", "vector"], removes: [tt.Assert, tt.Print, cpu.Buffer] },
  vector: {
    removes: [
      "view",
      tt.Reduce,
      cpu.Nest,
      cpu.Reduce,
      cpu.Scan,
      cpu.Row,
      cpu.Accumulate,
      cpu.LoadRows,
      cpu.Matmul,
      cpu.Prefetch,
      gpu.Uniform,
      gpu.Largest,
      gpu.MatrixDot,
    ],
    removesTypes: ["tensor"],
  },
  low: { removes: [gpu.Concat, gpu.Pack, gpu.Unpack, tt.FpToFp, tt.ExternElementwise] },
};

/** Whether an op of this kind, with results of these types, may be in a module that has reached `stage`. */
export function isLegal(stage: Stage, def: OpDef, types: readonly Type[] = []): boolean {
  const isNamed = (item: string | OpDef): boolean => item === def || item === def.name.split(".")[0];
  let legal = false;
  for (const [name, { adds = [], removes, removesTypes = [] }] of Object.entries(RULES)) {
    const isRemoved = removes.some(isNamed) || types.some(({ kind }) => removesTypes.includes(kind));
    legal = (legal || adds.some(isNamed)) && !isRemoved;
    if (name === stage) break;
  }
  return legal;
}
