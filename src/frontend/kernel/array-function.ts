import { type Composites, partsOf } from "../../abi/composites.js";
import type { ParameterType } from "../../abi/types.js";
import { hashText } from "../../ir/hash.js";
import { CompileError, type Location, type Module } from "../../ir/index.js";
import type { Constexprs, KernelParameter, TraceRequest } from "../api.js";
import type { ArrayJit } from "../numpy/decorator.js";
import { traceFunction } from "../numpy/function.js";
import { entry } from "../python/values.js";
import { textOf } from "../syntax/ast.js";
import { reachOf } from "./references.js";

/** A `@tilec.jit` function as the driver's `Kernel`. It is traced, and never lowered as one kernel. */
export class ArrayFunction {
  readonly autotune = undefined;
  readonly heuristics = [];
  readonly parameters: readonly KernelParameter[];

  constructor(
    readonly name: string,
    readonly jit: ArrayJit,
    private readonly isCalled: () => boolean,
    private readonly composites: Composites = {},
  ) {
    const named = jit.plain.node.parameters.filter(({ stars }) => stars === 0);
    this.parameters = named.flatMap((parameter) => {
      const { source, start, end } = parameter;
      const composite = entry(composites, parameter.name);
      const defaultText = composite ? undefined : parameter.default && textOf(parameter.default);
      const common = { location: { source, start, end }, constexpr: false, specialize: false, defaultText };
      return partsOf(parameter.name, composite ?? null).map(([name]) => ({ ...common, name }));
    });
  }

  get location(): Location {
    return this.jit.plain.node.nameAt;
  }

  get isHelper(): boolean {
    return this.isCalled();
  }

  get globals(): readonly string[] {
    return reachOf(this.jit).replaceable;
  }

  get fingerprint(): string {
    return hashText(reachOf(this.jit).texts.join("\n"));
  }

  complete(): Constexprs {
    return {};
  }

  inferSignature(): Record<string, ParameterType> {
    return this.lower();
  }

  lower(): never {
    throw new CompileError(`${this.name} is a function of arrays, and not one kernel`, this.location);
  }

  trace(request: TraceRequest): Module {
    return traceFunction(this.jit, request, this.composites);
  }

  withComposites(composites: Composites): ArrayFunction {
    return new ArrayFunction(this.name, this.jit, this.isCalled, composites);
  }
}
