import { isArrayType, type ParameterType, sameBits } from "../abi/types.js";
import {
  type Constant,
  type Constexprs,
  formatConstant,
  type Instantiation,
  type KernelParameter,
} from "../frontend/index.js";
import { hashText } from "../ir/hash.js";
import {
  Builder,
  CompileError,
  factsOf,
  type Location,
  type Module,
  type ModuleAttrs,
  parametersOf,
  parseModule,
  type SourceFile,
  type Value,
} from "../ir/index.js";
import type { Kernel } from "./kernel.js";

/** A kernel that was given as `ttir` or as a later dump. Its types are fixed, and it has no constexprs. */
export class IrKernel implements Kernel {
  private readonly module: Module;
  readonly attrs: ModuleAttrs;
  readonly name: string;
  readonly location: Location;
  readonly parameters: readonly KernelParameter[];
  readonly fingerprint: string;
  readonly isHelper = false;
  readonly autotune = undefined;
  readonly heuristics = [];
  readonly globals = [];

  constructor(source: SourceFile) {
    this.module = parseModule(source);
    this.name = this.module.kernel.attrs.name;
    const location = this.module.kernel.location ?? { source, start: 0, end: 0 };
    this.location = location;
    this.fingerprint = hashText(source.text);
    this.attrs = this.module.attrs;
    const facts = factsOf(this.module);
    this.parameters = parametersOf(this.module).map(({ name, type }, index) => ({
      name,
      location,
      constexpr: false,
      annotation: type,
      specialize: true,
      promised: facts[index],
      signless: true,
    }));
  }

  complete(): Constexprs {
    return {};
  }

  inferSignature({ types, constexprs }: Instantiation): Record<string, ParameterType> {
    const remaining = parametersOf(this.module).filter(({ name }) => !Object.hasOwn(constexprs, name));
    for (const { name, type } of remaining) {
      if (!Object.hasOwn(types, name) || sameBits(types[name], type)) continue;
      throw new CompileError(`'${name}' is ${type} in this IR, and cannot be ${types[name]}`, this.location);
    }
    return { ...Object.fromEntries(remaining.map(({ name, type }) => [name, type])), ...types };
  }

  lower(binding: Instantiation): Module {
    this.inferSignature(binding);
    const module = this.module.clone();
    for (const [index, { name, annotation }] of [...this.parameters.entries()].reverse()) {
      if (!Object.hasOwn(binding.constexprs, name)) continue;
      const value = this.numberFor(name, annotation, binding.constexprs[name]);
      const parameter = module.body.args[index];
      removeParameter(module, index, Builder.atStart(module.body).constant(value, parameter.type));
    }
    return module;
  }

  private numberFor(name: string, type: ParameterType | undefined, constant: Constant): number | bigint {
    const value = typeof constant === "boolean" ? BigInt(constant) : constant;
    const isFloat = type?.includes("f") === true;
    if (type && !isArrayType(type) && this.module.stage === "ttir") {
      if (typeof value === "bigint") return isFloat ? Number(value) : value;
      if (typeof value === "number" && isFloat) return value;
    }
    throw new CompileError(
      `'${name}' is ${type} in this IR, and cannot be fixed to ${formatConstant(constant)}`,
      this.location,
      "only a scalar of a ttir file can be fixed, to a number of its type",
    );
  }
}

function removeParameter(module: Module, index: number, replacement: Value): void {
  const { kernel, body } = module;
  body.args[index].replaceUses(replacement);
  body.args.splice(index, 1);
  kernel.attrs = { ...kernel.attrs, parameters: kernel.attrs.parameters.toSpliced(index, 1) };
  for (const later of body.args.keys()) {
    for (const name of ["tilec.sharesWith", "tilec.sameAs"] as const) {
      const other = module.parameterAttrs(later)[name];
      if (other !== undefined && other > index) module.annotateParameter(later, { [name]: other - 1 });
    }
  }
}
