// How each load and store of a `views` module moves through memory, and why.

import { axisPatterns, IndexAnalysis, splitMask } from "../../analysis/index.js";
import { type Location, type Module, numberOf, type Op, shapeOf, tt, type Value, view } from "../../ir/index.js";
import type { AccessExplanation } from "./report.js";
import { sourceLineOf } from "./source-line.js";
import type { Tracer } from "./tracer.js";

type Movement = Pick<AccessExplanation, "pattern" | "reason">;

/** One entry for each access in the source, however many copies unrolling and versioning have made of it. */
export function explainAccesses(module: Module, tracer?: Tracer): AccessExplanation[] {
  const analyses = { proven: new IndexAnalysis(module), likely: new IndexAnalysis(module, { ignoreSigns: true }) };
  const groups = new Map<string | Op, Op[]>();
  for (const op of module.body.walk().filter(view.isAccess)) {
    const key = op.location
      ? `${op.def.name} ${arrayNameOf(op)} ${view.viewOf(op).type.text} ${pathOf(op.location)}`
      : op;
    const group = groups.get(key) ?? [];
    group.push(op);
    groups.set(key, group);
  }
  return [...groups.values()].map((ops) => {
    const [op] = ops;
    const [main, ...others] = ops.map((copy) => movementOf(view.viewOf(copy), analyses));
    const fallback = others.find(({ pattern }) => pattern !== main.pattern);
    return {
      kind: kindOf(op),
      array: arrayNameOf(op),
      shape: shapeOf(view.viewOf(op).type),
      at: sourceLineOf(op.location),
      pattern: main.pattern,
      reason: fallback ? `${main.reason}; ${fallback.pattern} in another version of the code` : main.reason,
      mask: maskKindOf(view.maskOf(op)),
      programs: tracer?.programsAt(ops) ?? [],
    };
  });
}

export function kindOf(access: Op): AccessExplanation["kind"] {
  return access.is(view.Load) ? "load" : access.is(view.Store) ? "store" : "atomic";
}

export function arrayNameOf(access: Op): string {
  return view.arrayOf(access).name ?? "memory";
}

function parameterName(value: Value): string | undefined {
  return !value.op && value.block?.parent?.is(tt.Func) ? value.name : undefined;
}

function pathOf({ source, start, caller }: Location): string {
  return `${source.name}:${start} ${caller ? pathOf(caller) : ""}`;
}

function maskKindOf(mask: Value | undefined): AccessExplanation["mask"] {
  if (!mask) return "none";
  return shapeOf(mask.type).length > 0 && splitMask(mask).hasRest ? "general" : "bounds";
}

function movementOf(accessed: Value, { proven, likely }: Record<"proven" | "likely", IndexAnalysis>): Movement {
  const shape = shapeOf(accessed.type);
  const { strides } = view.partsOf(accessed);
  const runs = shape.map((_, axis) => proven.run(accessed, axis));
  const patterns = axisPatterns(accessed).map((pattern, axis) =>
    pattern === "gather" && runs[axis].length > 1 && runs[axis].step === 1 ? "runs" : pattern,
  );
  const axes = [...shape.keys()].filter((axis) => shape[axis] > 1);
  const why = accessed.definedBy(view.Make)?.attrs.reason ?? "the index is not a multiple of tl.arange";
  const describe = (axis: number): string => {
    const where = axes.length > 1 ? ` along axis ${axis}` : "";
    if (patterns[axis] === "gather" || patterns[axis] === "runs") {
      const { length, step } = runs[axis];
      if (length > 1)
        return `${step === 0 ? "one address" : `stride ${step}`} in runs of ${length}${where}, since ${why}`;
      const sign = likely.run(accessed, axis).length > 1 ? ", and would come in runs if it could not be negative" : "";
      return `${where && `gathered${where}, since `}${why}${sign}`;
    }
    const stride = numberOf(strides[axis]) ?? parameterName(strides[axis]) ?? "computed at run time";
    return `${stride === 0 ? "one address" : `stride ${stride}`}${where}`;
  };
  const best = (["contiguous", "runs", "gather", "strided"] as const).find((one) =>
    axes.some((axis) => patterns[axis] === one),
  );
  return {
    pattern: best === "runs" ? "contiguous" : (best ?? "scalar"),
    reason: axes.map(describe).join("; ") || "a single element",
  };
}
