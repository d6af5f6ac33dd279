import type { ParameterType } from "../../abi/types.js";
import { hashText } from "../../ir/hash.js";
import { CompileError, type Location, type Module } from "../../ir/index.js";
import type { Arguments, Autotune, Binding, Constant, Constexprs, Kernel, KernelParameter } from "../api.js";
import { inferTypes, type Known } from "../inference/index.js";
import { isConstexprAnnotation } from "../lower/body.js";
import { DataType, findDataType, parameterTypeOf } from "../lower/data-types.js";
import type { JitFunction } from "../lower/jit-function.js";
import { metered } from "../python/budget.js";
import { apply } from "../python/calls.js";
import { evaluate } from "../python/expressions.js";
import { UnknownArgument } from "../python/operators.js";
import { Dict, entry, isNumber, type PyValue, toText } from "../python/values.js";
import { type Parameter, textOf } from "../syntax/ast.js";
import { autotuneOf } from "./autotune.js";
import { toConstant, toPyValue } from "./constants.js";
import { Decorations, orUndefined } from "./decorations.js";
import { lowerKernel } from "./lower.js";
import { reachOf } from "./references.js";

function once<Result>(compute: () => Result): () => Result {
  let cached: { readonly result: Result } | undefined;
  return () => {
    cached ??= { result: compute() };
    return cached.result;
  };
}

const PYTHON_TYPES: Readonly<Record<string, ParameterType>> = { int: "i32", float: "fp32", bool: "i1" };

/** A jit function as a kernel. Each property is worked out when it is first asked for. */
export class PythonKernel implements Kernel {
  private readonly decorations = once(() => new Decorations(this.function));
  private readonly reach = once(() => reachOf(this.function));
  private readonly hash = once(() => hashText(this.reach().texts.join("\n")));
  private readonly tuning = once(() =>
    autotuneOf(
      this.decorations(),
      this.parameters.map(({ name }) => name),
    ),
  );
  private readonly described = once(() => this.describeParameters());
  private readonly rules = once(() => this.readHeuristics());
  readonly function: JitFunction;

  constructor(
    readonly name: string,
    jitFunction: JitFunction,
    private readonly isCalled: () => boolean,
  ) {
    this.function = jitFunction;
  }

  get location(): Location {
    return this.function.plain.node.nameAt;
  }

  get parameters(): readonly KernelParameter[] {
    return this.described();
  }

  get isHelper(): boolean {
    return this.isCalled();
  }

  get autotune(): Autotune | undefined {
    return this.tuning();
  }

  get heuristics(): readonly string[] {
    return this.rules().map(([name]) => name);
  }

  get globals(): readonly string[] {
    return this.reach().constants;
  }

  get fingerprint(): string {
    return this.hash();
  }

  complete(args: Arguments, { aheadOfTime = false } = {}): Constexprs {
    const found: Record<string, Constant> = {};
    const seen = new Dict(
      this.parameters.flatMap(({ name, constexpr }) =>
        constexpr ? [] : [[name, new UnknownArgument(`'${name}' is not known yet`)] as const],
      ),
    );
    const learn = (name: string, value: PyValue | undefined): void => {
      const constant = value === undefined ? undefined : orUndefined(() => toConstant(value));
      if (value !== undefined) seen.set(name, value);
      if (constant !== undefined) found[name] = constant;
    };
    for (const [name, given] of Object.entries(args)) {
      const value = orUndefined(() => [toPyValue(name, given, this.decorations().frame())]);
      if (value) seen.set(name, value[0]);
    }
    for (const [i, parameter] of this.function.plain.node.parameters.entries()) {
      if (!parameter.default || Object.hasOwn(args, parameter.name)) continue;
      const value = orUndefined(() => this.function.plain.defaultOf(parameter, {}));
      if (!(aheadOfTime && !this.parameters[i].constexpr && isNumber(value ?? null))) learn(parameter.name, value);
    }
    for (const [name, rule] of this.rules().filter(([name]) => !Object.hasOwn(args, name))) {
      const frame = this.decorations().frame();
      const value = orUndefined(() => apply(rule, [seen], frame));
      delete found[name];
      if (!frame.session.guess) learn(name, value);
    }
    return found;
  }

  inferSignature(binding: Binding): Record<string, ParameterType> {
    return Object.fromEntries(this.typesFor(this.known(binding)));
  }

  lower(binding: Binding): Module {
    const known = this.known(binding);
    const missing = this.parameters.filter(({ name, constexpr }) => constexpr && !known.constants.has(name));
    if (missing.length > 0) throw this.missingConstexprs(missing);
    const types = this.typesFor(known);
    return metered(() => lowerKernel(this.function, types, known.constants));
  }

  private typesFor(known: Known): Map<string, ParameterType> {
    return metered(() => inferTypes(this.function, known));
  }

  private known({ types, constexprs }: Binding): Known {
    const { plain } = this.function;
    const constants = new Map<string, PyValue>();
    metered(() => {
      for (const [name, given] of Object.entries(constexprs))
        constants.set(name, toPyValue(name, given, plain.outerFrame({})));
    });
    for (const [i, { name, constexpr }] of this.parameters.entries()) {
      const takesDefault = constexpr && !constants.has(name) && !this.heuristics.includes(name);
      const value = takesDefault ? orUndefined(() => plain.defaultOf(plain.node.parameters[i], {})) : undefined;
      if (value !== undefined) constants.set(name, value);
    }
    const runtime = this.parameters.filter(({ name, constexpr }) => !constexpr && !constants.has(name));
    return {
      constants,
      types: new Map(runtime.map(({ name, annotation }) => [name, entry(types, name) ?? annotation])),
    };
  }

  private missingConstexprs(missing: readonly KernelParameter[]): CompileError {
    const names = missing.map(({ name }) => name);
    const computed = names.filter((name) => this.heuristics.includes(name));
    const why =
      computed.length > 0 ? ` (the heuristic for ${computed.join(", ")} needs what is not known at compile time)` : "";
    const message = `${this.name} needs a value for the constexpr${names.length > 1 ? "s" : ""} ${names.join(", ")}${why}`;
    return new CompileError(message, missing[0].location, `add ${names.map((name) => `-D ${name}=VALUE`).join(" ")}`);
  }

  private readHeuristics(): [string, PyValue][] {
    const decorations = this.decorations();
    return decorations.named("heuristics").flatMap((decoration) => {
      const rules = decorations.argument(decoration, "values", 0);
      return (
        orUndefined(() =>
          (rules instanceof Dict ? rules.entries() : []).map(([name, rule]): [string, PyValue] => [toText(name), rule]),
        ) ?? []
      );
    });
  }

  private describeParameters(): KernelParameter[] {
    const decorations = this.decorations();
    const generic = decorations.named("jit").flatMap((jit) => decorations.parameterNames(jit, "do_not_specialize"));
    return this.function.plain.node.parameters.map((parameter) => {
      const { name, source, start, end, annotation } = parameter;
      const constexpr = orUndefined(() => isConstexprAnnotation(annotation, decorations.frame())) === true;
      return {
        name,
        location: { source, start, end },
        constexpr,
        annotation: constexpr ? undefined : orUndefined(() => this.declaredType(parameter)),
        defaultText: parameter.default && textOf(parameter.default),
        specialize: !generic.includes(name),
      };
    });
  }

  /** From the annotation, or from the signature that `torch.compile` writes into its decorator. */
  private declaredType({ name, annotation }: Parameter): ParameterType | undefined {
    const decorations = this.decorations();
    const [inductor] = decorations.named("inductor");
    const meta = inductor && decorations.argument(inductor, "triton_meta");
    const signature = meta instanceof Dict ? meta.get("signature") : undefined;
    const declared = annotation
      ? evaluate(annotation, decorations.frame())
      : signature instanceof Dict
        ? signature.get(name)
        : undefined;
    const type = typeof declared === "string" ? findDataType(declared) : declared;
    if (type instanceof DataType) return parameterTypeOf(type);
    return annotation && entry(PYTHON_TYPES, typeof declared === "string" ? declared : textOf(annotation));
  }
}
