import type { ParameterType } from "../../abi/types.js";
import type { JitFunction } from "../lower/jit-function.js";
import type { PyValue } from "../python/values.js";
import { type Flow, FlowGraph } from "./flow.js";
import { Solver } from "./solve.js";
import { type Arms, Tracer } from "./trace.js";

export interface Known {
  readonly constants: ReadonlyMap<string, PyValue>;
  /** Every run-time parameter, with its type if that is given. */
  readonly types: ReadonlyMap<string, ParameterType | undefined>;
  /** Adds the variables that are made of several parameters. */
  readonly assemble: (variables: Map<string, PyValue>) => void;
}

/** The type of each run-time parameter, from how the kernel uses it. With nothing to go by it is `i32`. */
export function inferTypes(kernel: JitFunction, known: Known): Map<string, ParameterType> {
  return new Map([...evidentTypes(kernel, known)].map(([name, type]) => [name, type ?? "i32"]));
}

export function evidentTypes(kernel: JitFunction, known: Known): Known["types"] {
  let { types } = known;
  // A parameter that only a dead arm uses still has the type that this arm expects.
  for (const arms of ["live", "every"] as const) {
    if ([...types.values()].includes(undefined)) types = infer(kernel, { ...known, types }, arms);
  }
  return types;
}

function infer(kernel: JitFunction, { constants, types, assemble }: Known, arms: Arms): Known["types"] {
  const graph = new FlowGraph();
  const values = new Map(constants);
  for (const name of new Set([...kernel.plain.node.parameters.map((parameter) => parameter.name), ...types.keys()])) {
    if (constants.has(name)) continue;
    const flow = graph.add(types.has(name) ? "parameter" : "conversion", []);
    const type = types.get(name);
    values.set(name, flow);
    if (type) graph.given.set(flow, type);
  }
  assemble(values);
  new Tracer(graph, arms).traceKernel(kernel, values);
  const solver = new Solver(graph);
  // A pointer may be moved in live code, and then be read only in a dead arm.
  const computed = new Set(
    graph.values.flatMap(({ kind, operands }) => (kind === "sum" || kind === "choice" ? [] : operands)),
  );
  const inferred = (flow: Flow): ParameterType | undefined =>
    solver.typeOf(flow) ?? (computed.has(flow) ? "i32" : undefined);
  return new Map([...types].map(([name, type]) => [name, type ?? inferred(values.get(name) as Flow)]));
}
