import type { Parameter } from "../abi/compiled.js";
import { PORTABLE_WASM, type Target, type WasmTarget } from "../abi/target.js";
import type { ParameterType } from "../abi/types.js";
import type { Attrs } from "./attributes.js";
import { Builder } from "./builder.js";
import { Block, Op } from "./core.js";
import type { OpOf } from "./definition.js";
import { tt } from "./dialects/index.js";
import type { Location } from "./location.js";
import type { Type } from "./types.js";

export const STAGES = ["ttir", "views", "layout", "vector", "low"] as const;
export type Stage = (typeof STAGES)[number];

/** What the code may assume of its launches, beside what each parameter says. */
export type Promises = {
  /** The one that takes away: any two arrays may overlap. Otherwise only those do whose parameters say so. */
  readonly anyOverlap?: boolean;
  /** An integer parameter that is still in use is not 1, so code for that case would be wasted. */
  readonly onesFolded?: boolean;
  /** Every program of the grid is run, so one may do the work of another. */
  readonly wholeGrid?: boolean;
  /** Nothing but the launch touches its arrays meanwhile, so on one thread an atomic is a plain access. */
  readonly exclusiveMemory?: boolean;
  /** The grid has no more programs than this power of two, so that `program_id * BLOCK` cannot wrap. */
  readonly maxPrograms?: number;
};

/** All that later stages need to know beside the code, so that any dump can be compiled further. */
export interface ModuleAttrs extends Attrs, Promises {
  /** It is a function of whole arrays, which comes before `ttir` and becomes any number of kernels. */
  readonly arrays?: boolean;
  /** Absent for `ttir`. */
  readonly stage?: Stage;
  readonly target?: Target;
  readonly numWarps?: number;
  /** The memory that each CPU thread needs for tiles, from the `layout` stage on. */
  readonly scratchBytes?: number;
}

/** What is known about a parameter, printed beside it. */
export interface ParameterAttrs extends Attrs {
  /** The name that callers use, if it has letters beyond ASCII, which that of a value cannot. */
  readonly "tilec.name"?: string;
  /** Divides the value of an integer, or the byte address of an array. */
  readonly "tt.divisibility"?: number;
  /** The value that the code has in place of this integer. */
  readonly "tilec.equals"?: number;
  /** The index of an earlier parameter that the code takes in place of this one. */
  readonly "tilec.sameAs"?: number;
  /** The index of the first parameter in the same allocation, if that is an earlier one. */
  readonly "tilec.sharesWith"?: number;
  /** The kernel may store to this array. Set by the `views` stage, since later ones hide it. */
  readonly "tilec.written"?: boolean;
  /** The type that callers pass, set by the `views` stage for the scalars whose type a later one may change. */
  readonly "tilec.type"?: ParameterType;
  /** The shape of an array that a function of arrays takes. */
  readonly "tilec.shape"?: readonly number[];
}

/** One kernel. Before inlining it may have private functions beside it. */
export class Module {
  constructor(
    readonly functions: Block = new Block(),
    public attrs: ModuleAttrs = {},
  ) {}

  /** A module whose kernel has an empty body, with no terminator yet. */
  static withKernel(name: string, parameters: readonly { name: string; type: Type }[], location?: Location): Module {
    const body = new Block();
    for (const parameter of parameters) body.addArgument(parameter.type, parameter.name);
    const spellings = parameters.map((parameter) =>
      /\W/.test(parameter.name) ? { "tilec.name": parameter.name } : {},
    );
    const attrs = { name, visibility: "public", parameters: spellings } as const;
    const module = new Module();
    module.functions.insert(new Op(tt.Func, { operands: [], attrs, types: [], regions: [body] }, location));
    return module;
  }

  clone(): Module {
    const builder = new Builder(new Block());
    for (const func of this.functions.ops) builder.clone(func);
    return new Module(builder.block, this.attrs);
  }

  get stage(): Stage {
    return this.attrs.stage ?? "ttir";
  }

  get kernel(): OpOf<typeof tt.Func> {
    for (const op of this.functions.ops) if (op.is(tt.Func) && op.attrs.visibility === "public") return op;
    throw new Error("the module has no kernel");
  }

  /** The kernel's code. Its arguments are the kernel's parameters. */
  get body(): Block {
    return this.kernel.regions[0];
  }

  parameterAttrs(index: number): ParameterAttrs {
    return this.kernel.attrs.parameters[index];
  }

  annotateParameter(index: number, attrs: ParameterAttrs): void {
    const { kernel } = this;
    const parameters = kernel.attrs.parameters.with(index, { ...this.parameterAttrs(index), ...attrs });
    kernel.attrs = { ...kernel.attrs, parameters };
  }
}

/** The kernel's parameters as the calling convention sees them. Integers have no sign here, so none is `u32`. */
export function parametersOf(module: Module): Parameter[] {
  return module.body.args.map(({ name, type }, index) => {
    const attrs = module.parameterAttrs(index);
    return {
      name: attrs["tilec.name"] ?? name ?? `arg${index}`,
      type: attrs["tilec.type"] ?? parameterTypeOf(type),
      written: attrs["tilec.written"] === true,
    };
  });
}

export function parameterTypeOf(type: Type): ParameterType {
  if (type.kind === "int" || type.kind === "float") return type.dtype;
  if (type.kind !== "pointer") throw new Error(`a parameter cannot be ${type.text}`);
  return `*${type.pointee.kind === "pointer" ? "i64" : type.pointee.dtype}`;
}

/** A pass that runs alone may find no target on its module. */
export function wasmTargetOf({ attrs: { target } }: Module): WasmTarget {
  return target?.kind === "wasm" ? target : PORTABLE_WASM;
}
