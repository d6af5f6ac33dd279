import type { Composites } from "../../abi/composites.js";
import type { ParameterType } from "../../abi/types.js";
import { hashText } from "../../ir/hash.js";
import { CompileError, type Location, type Module } from "../../ir/index.js";
import type { Autotune, Completion, Constexprs, Instantiation, KernelParameter, PythonArguments } from "../api.js";
import { evidentTypes, inferTypes, type Known } from "../inference/index.js";
import { settleWholeNumbers } from "../inference/whole-numbers.js";
import type { JitFunction } from "../lower/jit-function.js";
import { metered } from "../python/budget.js";
import { apply } from "../python/calls.js";
import type { Session } from "../python/frame.js";
import { howToGive } from "../python/names.js";
import { Dict, entry, isNumber, type PyValue, toText, Unknown, UnknownArgument } from "../python/values.js";
import { autotuneOf } from "./autotune.js";
import { assemble } from "./composites.js";
import { toConstexprs, toPyValue } from "./constants.js";
import { Decorations } from "./decorations.js";
import { lowerKernel } from "./lower.js";
import { describeParameters } from "./parameters.js";
import { reachOf } from "./references.js";
import { orUndefined } from "./request.js";

function once<Result>(compute: () => Result): () => Result {
  let cached: { readonly result: Result } | undefined;
  return () => {
    cached ??= { result: compute() };
    return cached.result;
  };
}

/** A jit function as the driver's `Kernel`. Each property is worked out when it is first asked for. */
export class PythonKernel {
  private readonly decorations = once(() => new Decorations(this.jit));
  private readonly reach = once(() => reachOf(this.jit));
  private readonly hash = once(() => hashText([...this.reach().texts, this.compositesText()].join("\n")));
  private readonly tuning = once(() =>
    autotuneOf({
      decorations: this.decorations(),
      parameters: this.parameters.map(({ name }) => name),
      named: (args) => this.asHostSees({ ...this.complete(args), ...args }),
    }),
  );
  private readonly described = once(() => describeParameters(this.jit, this.decorations(), this.composites));
  private readonly rules = once(() => this.readHeuristics());

  constructor(
    readonly name: string,
    readonly jit: JitFunction,
    private readonly isCalled: () => boolean,
    private readonly composites: Composites = {},
  ) {}

  get location(): Location {
    return this.jit.plain.node.nameAt;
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
    return this.reach().replaceable;
  }

  get fingerprint(): string {
    return this.hash();
  }

  complete(args: PythonArguments, { aheadOfTime = false, options = {} }: Completion = {}): Constexprs {
    const found = new Map<string, PyValue>();
    const seen = new Dict(this.asHostSees({ ...options, ...args }));
    for (const { name, constexpr } of this.parameters.filter(({ name }) => !Object.hasOwn(args, name))) {
      const value = this.defaultOf(name);
      if (value === undefined || (aheadOfTime && !constexpr && isNumber(value))) continue;
      found.set(name, value);
      seen.set(name, value);
    }
    for (const [name, rule] of this.rules().filter(([name]) => !Object.hasOwn(args, name))) {
      const frame = this.decorations().frame();
      const value = orUndefined(() => apply(rule, [seen], frame));
      if (value === undefined || frame.session.guess) {
        found.delete(name);
        seen.set(name, new Unknown(`'${name}' is not known yet`));
      } else {
        found.set(name, value);
        seen.set(name, value);
      }
    }
    return toConstexprs(found, this.decorations().frame());
  }

  withComposites(composites: Composites): PythonKernel {
    return new PythonKernel(this.name, this.jit, this.isCalled, composites);
  }

  inferSignature(instantiation: Instantiation, untyped?: "whole numbers"): Record<string, ParameterType> {
    const known = this.known(instantiation);
    const attempt = (types: ReadonlyMap<string, ParameterType>): Module | undefined =>
      orUndefined(() => lowerKernel(this.jit, known, types, { isTrial: true }));
    return Object.fromEntries(
      untyped ? settleWholeNumbers(known.types, this.typesFor(known), attempt) : this.typesFor(known),
    );
  }

  evidentTypes(instantiation: Instantiation): Known["types"] {
    return metered(() => evidentTypes(this.jit, this.known(instantiation)));
  }

  lower(instantiation: Instantiation): Module {
    const known = this.known(instantiation);
    const missing = this.parameters.filter(({ name, constexpr }) => constexpr && !known.constants.has(name));
    if (missing.length > 0) throw this.missingConstexprs(missing);
    const types = this.typesFor(known);
    return metered(() => lowerKernel(this.jit, known, types));
  }

  private asHostSees(args: PythonArguments): Map<string, PyValue> {
    const seen = new Map<string, PyValue>();
    for (const { name, constexpr } of this.parameters) {
      if (!constexpr) seen.set(name, new UnknownArgument(`'${name}' is not known yet`));
    }
    for (const [name, given] of Object.entries(args)) {
      orUndefined(() => seen.set(name, toPyValue(name, given, this.decorations().frame())));
    }
    assemble(seen, this.composites);
    return seen;
  }

  private defaultOf(name: string): PyValue | undefined {
    const { plain } = this.jit;
    const parameter = plain.node.parameters.find((candidate) => candidate.name === name && candidate.default);
    const session: Session = {};
    const value = parameter && orUndefined(() => plain.defaultOf(parameter, session));
    return session.guess ? undefined : value;
  }

  private typesFor(known: Known): Map<string, ParameterType> {
    return metered(() => inferTypes(this.jit, known));
  }

  private constantsOf(constexprs: Constexprs): Map<string, PyValue> {
    const { plain } = this.jit;
    const constants = new Map<string, PyValue>();
    metered(() => {
      for (const [name, given] of Object.entries(constexprs))
        constants.set(name, toPyValue(name, given, plain.outerFrame({})));
    });
    for (const { name, constexpr } of this.parameters) {
      const takesDefault = constexpr && !constants.has(name) && !this.heuristics.includes(name);
      const value = takesDefault ? this.defaultOf(name) : undefined;
      if (value !== undefined) constants.set(name, value);
    }
    return constants;
  }

  private known({ types, constexprs }: Instantiation): Known {
    const constants = this.constantsOf(constexprs);
    const runtime = this.parameters.filter(({ name, constexpr }) => !constexpr && !constants.has(name));
    const composites = this.compositesFor(constexprs);
    return {
      constants,
      assemble: (variables) => assemble(variables, composites),
      types: new Map(runtime.map(({ name, annotation }) => [name, entry(types, name) ?? annotation])),
    };
  }

  private compositesFor(constexprs: Constexprs): Composites {
    const hook = this.hasComposites ? this.tuning()?.hookFor(constexprs) : undefined;
    if (!hook) return this.composites;
    const [frame, constants] = [this.decorations().frame(), this.constantsOf(constexprs)];
    return metered(() => frame.within(this.location, () => hook.reshapeDescriptors(this.composites, constants)));
  }

  /** What the configs' hooks make of them is part of the kernel's meaning. */
  private compositesText(): string {
    const configs = this.hasComposites ? (this.autotune?.configs ?? []) : [];
    const shaped = configs.map(({ constexprs }) => orUndefined(() => this.compositesFor(constexprs)));
    return [this.composites, ...shaped].map((composites) => JSON.stringify(composites)).join();
  }

  private get hasComposites(): boolean {
    return Object.keys(this.composites).length > 0;
  }

  private missingConstexprs(missing: readonly KernelParameter[]): CompileError {
    const names = missing.map(({ name }) => name);
    const computed = names.filter((name) => this.heuristics.includes(name));
    const why =
      computed.length > 0 ? ` (the heuristic for ${computed.join(", ")} needs what is not known at compile time)` : "";
    const message = `${this.name} needs a value for the constexpr${names.length > 1 ? "s" : ""} ${names.join(", ")}${why}`;
    return new CompileError(message, missing[0].location, howToGive(names));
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
}
