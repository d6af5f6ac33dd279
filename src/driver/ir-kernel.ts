import { formatArgumentType } from "../abi/functions.js";
import { dtypeOf, isArrayType, isFloatScalar, type ParameterType, sameBits } from "../abi/types.js";
import {
  type Constant,
  type Constexprs,
  formatConstant,
  type Instantiation,
  type KernelParameter,
  type TraceRequest,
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
  parseKernels,
  SourceFile,
  type Value,
} from "../ir/index.js";
import { verifyFunction } from "../passes/array/index.js";
import type { Kernel, Program } from "./kernel.js";

export function readIr(source: SourceFile): Program {
  const kernels = parseKernels(source).map(
    (module) => new (module.attrs.arrays ? IrFunction : IrKernel)(module, source),
  );
  const [{ location }, names] = [kernels[0], kernels.map(({ name }) => name)];
  return {
    kernels,
    kernel(name?: string): Kernel {
      if (name === undefined && kernels.length > 1) {
        throw new CompileError(
          `the file has several kernels: ${names.join(", ")}`,
          location,
          "choose one with --kernel NAME",
        );
      }
      const found = kernels[name === undefined ? 0 : names.indexOf(name)];
      if (found) return found;
      throw new CompileError(`there is no kernel '${name}'`, location, `this file holds '${names.join("', '")}'`);
    },
  };
}

/** A kernel that was given as `ttir` or as a later dump. Its types are fixed, and it has no constexprs. */
export class IrKernel implements Kernel {
  readonly attrs: ModuleAttrs;
  readonly name: string;
  readonly location: Location;
  readonly parameters: readonly KernelParameter[];
  readonly fingerprint: string;
  readonly isHelper = false;
  readonly autotune = undefined;
  readonly heuristics = [];
  readonly globals = [];

  /** With no source, it is part of a function of arrays, whose code must not depend on the values of scalars. */
  constructor(
    protected readonly module: Module,
    source?: SourceFile,
  ) {
    this.name = this.module.kernel.attrs.name;
    const location = this.module.kernel.location ?? {
      source: source ?? new SourceFile(this.name, ""),
      start: 0,
      end: 0,
    };
    this.location = location;
    this.fingerprint = hashText(source?.text ?? this.name);
    this.attrs = this.module.attrs;
    const facts = factsOf(this.module);
    this.parameters = parametersOf(this.module).map(({ name, type }, index) => ({
      name,
      location,
      constexpr: false,
      annotation: type,
      shape: this.module.parameterAttrs(index)["tilec.shape"],
      specialize: source !== undefined || isArrayType(type),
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

  lower(instantiation: Instantiation): Module {
    this.inferSignature(instantiation);
    const module = this.module.clone();
    for (const [index, { name, annotation }] of [...this.parameters.entries()].reverse()) {
      if (!Object.hasOwn(instantiation.constexprs, name)) continue;
      const value = this.numberFor(name, annotation, instantiation.constexprs[name]);
      const parameter = module.body.args[index];
      removeParameter(module, index, Builder.atStart(module.body).constant(value, parameter.type));
    }
    return module;
  }

  private numberFor(name: string, type: ParameterType | undefined, constant: Constant): number | bigint {
    const value = typeof constant === "boolean" ? BigInt(constant) : constant;
    const isFloat = isFloatScalar(type);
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

/** A dump of the `array` stage. Its shapes are fixed, and so is which of its arrays may overlap. */
class IrFunction extends IrKernel {
  trace({ types, constants }: TraceRequest): Module {
    const refuse = (problem: string): never => {
      throw new CompileError(problem, this.location, "start from the function's source");
    };
    for (const name of Object.keys(constants)) refuse(`'${name}' cannot be fixed in this IR`);
    for (const { name, annotation = "i32", shape, promised } of this.parameters) {
      const given = types[name];
      const [wanted, found] = [{ dtype: dtypeOf(annotation), shape }, given].map(formatArgumentType);
      if (wanted !== found) refuse(`'${name}' is ${wanted} in this IR, and cannot be ${found}`);
      if (given.sharesWith && given.sharesWith !== this.parameters[promised?.sharesWith ?? -1]?.name) {
        refuse(`'${name}' and '${given.sharesWith}' share memory, which this IR was not made for`);
      }
    }
    verifyFunction(this.module);
    return this.module.clone();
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
