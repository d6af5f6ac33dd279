/** Reads what the decorators of a kernel say. Whatever cannot be evaluated counts as not said. */
import type { Location } from "../../ir/location.js";
import { Decorator, force } from "../library/decorators.js";
import type { Decoration, JitFunction } from "../lower/jit-function.js";
import { evaluate, evaluateArguments } from "../python/expressions.js";
import type { Frame } from "../python/frame.js";
import { type PyValue, toItems } from "../python/values.js";
import { type Expression, textOf } from "../syntax/ast.js";
import { orUndefined } from "./request.js";

export class Decorations {
  /** Outermost first, which is the order in which they see a launch. */
  private readonly all: Decoration[];

  constructor(private readonly kernel: JitFunction) {
    const written = kernel.plain.node.decorators.flatMap((node) => this.read(node) ?? []);
    this.all = [...kernel.decorations.toReversed(), ...written];
  }

  get location(): Location {
    return this.kernel.plain.node.nameAt;
  }

  /** For the functions that the decorators were given, which are called at a launch. */
  frame(): Frame {
    return this.kernel.plain.outerFrame({});
  }

  named(name: string): Decoration[] {
    return this.all.filter((decoration) => decoration.name === name);
  }

  argument({ args }: Decoration, name: string, position = -1): PyValue | undefined {
    const given = args.positional[position] ?? args.keywords.get(name);
    return given === undefined ? undefined : orUndefined(() => force(given, this.frame()));
  }

  /** An argument that lists parameters, by name or by position. */
  parameterNames(decoration: Decoration, name: string, position?: number): string[] {
    const items = orUndefined(() => toItems(this.argument(decoration, name, position) ?? null)) ?? [];
    const { parameters } = this.kernel.plain.node;
    return items.flatMap((item) =>
      typeof item === "bigint" ? (parameters[Number(item)]?.name ?? []) : typeof item === "string" ? item : [],
    );
  }

  /** Libraries wrap `triton.autotune` in tuners of their own, which take the same arguments. */
  private read(node: Expression): Decoration | undefined {
    if (node.kind === "name" || node.kind === "attribute")
      return /jit$/.test(textOf(node)) ? undefined : this.evaluate(node);
    if (node.kind !== "call") return undefined;
    const isTuner = /tune/i.test(textOf(node.callee)) && node.args.some(({ name }) => name === "configs");
    const args = (): Decoration["args"] | undefined =>
      orUndefined(() => evaluateArguments(node, this.kernel.plain.definitionFrame({}), "later"));
    const wrapped = isTuner ? args() : undefined;
    return wrapped ? { name: "autotune", args: wrapped } : this.evaluate(node);
  }

  private evaluate(node: Expression): Decoration | undefined {
    const value = orUndefined(() => evaluate(node, this.kernel.plain.definitionFrame({})));
    return value instanceof Decorator ? value.decoration : undefined;
  }
}
