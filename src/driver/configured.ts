import type { Composites } from "../abi/composites.js";
import type { TargetKind } from "../abi/target.js";
import type { ParameterType } from "../abi/types.js";
import type { Constexprs, Instantiation, KernelParameter } from "../frontend/index.js";
import { CompileError } from "../ir/diagnostics.js";
import { LIMITS } from "../ir/limits.js";
import { expandComposites } from "./composites.js";
import type { Kernel } from "./kernel.js";
import { aliasRoot, parameterNamed, parseSignature, type Signature } from "./signature.js";
import type { Sources } from "./sources.js";

/** What the command line's kernel flags fix, for compiling and launching alike. */
export interface KernelSettings {
  readonly signature?: string;
  /** For parameters that the signature leaves out. */
  readonly types?: Instantiation["types"];
  /** The tuples and descriptors of a launch, which the signature leaves out. */
  readonly composites?: Composites;
  /** Any parameter may be among them, and any constant of the module. */
  readonly constexprs?: Constexprs;
  readonly numWarps?: number;
  /** False leaves `ttir` as the front end wrote it. */
  readonly optimize?: boolean;
  /** False takes the autotuner's first config. */
  readonly tune?: boolean;
  /** Runs the verifier after every pass. */
  readonly verify?: boolean;
}

/** A kernel from Python or from IR, with settings. */
export class ConfiguredKernel {
  /** Its parameters are all plain: a tuple or a descriptor has become several. */
  readonly definition: Kernel;
  readonly composites: Composites | undefined;
  readonly signature: Signature;
  /** From the settings, and from the values in the signature. */
  readonly constexprs: Constexprs;

  constructor(
    private readonly written: Kernel,
    readonly settings: KernelSettings = {},
    /** Absent for a kernel that was not read from a file. */
    readonly sources?: Sources,
  ) {
    const { kernel: definition, signature, composites } = expandComposites(written, settings);
    this.definition = definition;
    this.composites = composites;
    if (definition.parameters.length > LIMITS.parameters) {
      const message = `${definition.name} has more parameters than the limit of ${LIMITS.parameters}`;
      throw new CompileError(message, definition.parameters[LIMITS.parameters].location);
    }
    const types = Object.entries(settings.types ?? {}).map(([name, type]) => [name, { kind: "type", type }] as const);
    this.signature = new Map([...types, ...parseSignature(signature, definition)]);
    const inSignature = [...this.signature].flatMap(([name, entry]) =>
      entry.kind === "constant" ? [[name, entry.value]] : [],
    );
    this.constexprs = { ...Object.fromEntries(inSignature), ...settings.constexprs };
    for (const name of Object.keys(this.constexprs)) if (!this.accepts(name)) parameterNamed(definition, name);
    if (settings.numWarps !== undefined) checkNumWarps(settings.numWarps);
  }

  get name(): string {
    return this.definition.name;
  }

  get parameters(): readonly KernelParameter[] {
    return this.definition.parameters;
  }

  /** A dump from `layout` on runs on one target only. */
  get ownTarget(): TargetKind | undefined {
    return this.definition.attrs?.target?.kind;
  }

  /** A parameter has this name, or a constant of the module that the kernel reads. */
  accepts(name: string): boolean {
    return this.parameters.some((parameter) => parameter.name === name) || this.definition.globals.includes(name);
  }

  /** Constexprs add to the present ones, and the other settings replace theirs. */
  with(settings: KernelSettings): ConfiguredKernel {
    const given = Object.fromEntries(Object.entries(settings).filter(([, value]) => value !== undefined));
    const constexprs = { ...this.settings.constexprs, ...settings.constexprs };
    return new ConfiguredKernel(this.written, { ...this.settings, ...given, constexprs }, this.sources);
  }

  /** For the arguments of a launch that came in these forms. As in Triton, an annotation has the last word. */
  passedAs({ types, composites }: Required<Pick<KernelSettings, "types" | "composites">>): ConfiguredKernel {
    const annotated = this.parameters.filter(({ annotation }) => annotation).map(({ name }) => name);
    const stated = Object.entries(types).filter(([name]) => !annotated.includes(name));
    return this.with({ types: { ...this.settings.types, ...Object.fromEntries(stated) }, composites });
  }

  /** The type that the signature or an annotation gives a parameter. */
  declaredType(name: string): ParameterType | undefined {
    const root = aliasRoot(name, this.signature);
    const entry = this.signature.get(root);
    const annotationOf = (wanted: string): ParameterType | undefined =>
      parameterNamed(this.definition, wanted).annotation;
    if (root !== name && annotationOf(name)) return annotationOf(name);
    return entry?.kind === "type" ? entry.type : annotationOf(root);
  }
}

export function checkNumWarps(value: unknown): number {
  const count = typeof value === "bigint" ? Number(value) : value;
  if (typeof count === "number" && count >= 1 && Number.isInteger(Math.log2(count))) return count;
  throw new CompileError(`num_warps must be a power of two, not ${String(value)}`);
}
