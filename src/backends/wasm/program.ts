/** Translates a kernel's body. A value that is used once, in its own block, stays on the stack; others get a local. */

import type { WasmTarget } from "../../abi/target.js";
import {
  arith,
  type Block,
  isConstant,
  type Location,
  nameHintOf,
  numberOf,
  type Op,
  type OpDef,
  scf,
  Value,
} from "../../ir/index.js";
import { argumentRecipe, ENVIRONMENT, PROGRAM, PROGRAM_PARAMETERS } from "./entry.js";
import {
  type Instruction,
  type Variable,
  variableAccess,
  type WasmFunction,
  type WasmGlobal,
  withIndex,
} from "./module.js";
import { OPCODES } from "./opcodes.js";
import { type Ingredient, prefixOf, type Recipe, unsupported, valueTypeOf } from "./recipe.js";
import { ARITHMETIC, constantRecipe, type Selector } from "./select-arithmetic.js";
import { MEMORY } from "./select-memory.js";
import { Variables } from "./variables.js";

const SELECTORS: ReadonlyMap<OpDef, Selector> = new Map([...ARITHMETIC, ...MEMORY, ...ENVIRONMENT]);

/** Keeps expressions readable, and the recursion that writes them shallow. */
const MAX_EXPRESSION_DEPTH = 8;

export function translateProgram(body: Block, target: WasmTarget): { program: WasmFunction; globals: WasmGlobal[] } {
  const variables = new Variables(body.parent?.location);
  const code = new Translator(body, target, variables).translate();
  const { locals, globals, prologue } = variables;
  return {
    program: { ...PROGRAM, exported: false, parameters: PROGRAM_PARAMETERS, locals, body: prologue.concat(code) },
    globals,
  };
}

class Translator {
  readonly #code: Instruction[] = [];
  readonly #recipes = new Map<Op, Recipe>();
  /** How many times each value is still to be pushed. A push from another block may run any number of times. */
  readonly #pushes = new Map<Value, number>();
  readonly #locals = new Map<Value, Variable>();
  /** The depth of the expression of each value that is computed where it is pushed. */
  readonly #deferred = new Map<Value, number>();
  #location: Location | undefined;

  constructor(
    private readonly body: Block,
    target: WasmTarget,
    private readonly variables: Variables,
  ) {
    for (const op of body.walk()) {
      const recipe = op.is(arith.Constant) ? constantRecipe(op) : SELECTORS.get(op.def)?.(op, target);
      if (recipe?.some((part) => typeof part === "string" && !OPCODES.has(part))) throw unsupported(op);
      if (recipe) this.#recipes.set(op, recipe);
      for (const value of recipe ?? op.operands) {
        if (!(value instanceof Value)) continue;
        const isOnce = value.block === op.block && !(op.is(scf.For) && [op.named.end, op.named.step].includes(value));
        this.#pushes.set(value, (this.#pushes.get(value) ?? 0) + (isOnce ? 1 : Number.POSITIVE_INFINITY));
      }
    }
  }

  translate(): Instruction[] {
    for (const parameter of this.body.args) {
      if (!this.#pushes.has(parameter)) continue;
      this.#emit(...argumentRecipe(parameter));
      this.#pop(this.#declare([parameter]));
    }
    this.#block(this.body, () => undefined);
    return this.#code;
  }

  #emit(...recipe: Ingredient[]): void {
    for (const part of recipe) {
      if (part instanceof Value) this.#push(part);
      else if (typeof part === "string") this.#append({ name: part });
      else this.#append("constant" in part ? this.variables.pushConstant(part.constant) : part);
    }
  }

  #append({ name, immediate }: Instruction): void {
    this.#code.push({ name, immediate, location: this.#location });
  }

  #push(value: Value): void {
    const local = this.#locals.get(value);
    if (!local) {
      const outer = this.#location;
      if (!value.definedBy(arith.Constant)) this.#location = value.op?.location;
      this.#emit(...(this.#recipes.get(value.op as Op) as Recipe));
      this.#location = outer;
      return;
    }
    this.#emit(variableAccess("local.get", local));
    const left = (this.#pushes.get(value) ?? 0) - 1;
    this.#pushes.set(value, left);
    if (left === 0 && value.op) this.#release(value);
  }

  #pop(locals: readonly Variable[]): void {
    for (const local of locals.toReversed()) this.#emit(variableAccess("local.set", local));
  }

  #declare(values: readonly Value[]): Variable[] {
    return this.#bind(
      values,
      values.map((value) => this.variables.take(valueTypeOf(value.type), nameHintOf(value) ?? "t")),
    );
  }

  #bind(values: readonly Value[], locals: Variable[]): Variable[] {
    for (const [index, value] of values.entries()) this.#locals.set(value, locals[index]);
    return locals;
  }

  #release(value: Value): void {
    const local = this.#locals.get(value);
    if (local) this.variables.release(local);
    this.#locals.delete(value);
  }

  /** `end` hands on the operands of the terminator. */
  #block(block: Block, end: (values: readonly Value[]) => void): void {
    const ops = block.ops.slice(0, -1);
    for (const op of ops) {
      this.#location = op.location;
      if (op.is(scf.For)) this.#for(op);
      else if (op.is(scf.If)) this.#if(op);
      else if (op.is(scf.While)) this.#while(op);
      else this.#simple(op);
    }
    this.#location = block.parent?.location;
    end(block.terminator.operands);
    for (const op of ops) for (const result of op.results) this.#release(result);
  }

  #simple(op: Op): void {
    const recipe = this.#recipes.get(op);
    if (!recipe) throw unsupported(op);
    if (op.has("pure")) {
      const pushes = this.#pushes.get(op.result) ?? 0;
      if (pushes === 0 || op.is(arith.Constant)) return;
      const depth = 1 + Math.max(0, ...op.operands.map((operand) => this.#deferred.get(operand) ?? 0));
      if (pushes === 1 && depth <= MAX_EXPRESSION_DEPTH) {
        this.#deferred.set(op.result, depth);
        return;
      }
    }
    this.#emit(...recipe);
    this.#pop(this.#declare(op.results));
  }

  /** All values are pushed before any local is set, so carried values may trade places. */
  #assign(locals: readonly Variable[], values: readonly Value[]): void {
    this.#emit(...values);
    this.#pop(locals);
  }

  #if({ operands: [condition], results, regions: [ifTrue, ifFalse] }: Op): void {
    const locals = this.#declare(results);
    this.#emit(condition, "if");
    this.#block(ifTrue, (values) => this.#assign(locals, values));
    if (results.length > 0 || ifFalse.first !== ifFalse.last) {
      this.#emit("else");
      this.#block(ifFalse, (values) => this.#assign(locals, values));
    }
    this.#emit("end");
  }

  #for({ operands: [start, end, step, ...initial], results, regions: [body] }: Op): void {
    const [counter, ...carried] = this.#declare(body.args);
    this.#assign([counter, ...carried], [start, ...initial]);
    const [first, last, stride] = [start, end, step].map((bound) => numberOf(bound) ?? Number.NaN);
    const [type, get] = [prefixOf(start.type), variableAccess("local.get", counter)];
    const advance = [get, step, `${type}.add`, variableAccess("local.set", counter)];
    const isBelowEnd = [get, end, `${type}.lt_s`];
    // Where the counter could wrap past the end, the distance that is left is tested instead.
    const cannotWrap = isConstant(step, 1) || last + stride < 2 ** 31;
    const goesOn = cannotWrap
      ? [...advance, ...isBelowEnd]
      : [end, get, `${type}.sub`, step, `${type}.gt_u`, ...advance];

    const mayBeEmpty = !(first < last);
    if (mayBeEmpty) this.#emit(...isBelowEnd, "if");
    this.#emit("loop");
    this.#block(body, (values) => this.#assign(carried, values));
    this.#emit(...goesOn, withIndex("br_if", 0), "end");
    if (mayBeEmpty) this.#emit("end");
    this.#release(body.args[0]);
    this.#bind(results, carried);
  }

  #while({ operands, results, regions: [test, body] }: Op): void {
    const carried = this.#declare(test.args);
    this.#assign(carried, operands);
    const handedBack = body.first === body.last ? body.terminator.operands : undefined;
    const isAllTest = handedBack?.length === body.args.length && handedBack.every((value, i) => value === body.args[i]);
    const tested = isAllTest ? carried : this.#declare(body.args);
    // The condition is pushed first, and waits on the stack while the values are set.
    this.#emit("loop");
    this.#block(test, (values) => this.#assign(tested, values));
    if (isAllTest) {
      this.#emit(withIndex("br_if", 0));
    } else {
      this.#emit("if");
      this.#block(body, (values) => this.#assign(carried, values));
      this.#emit(withIndex("br", 1), "end");
      for (const arg of test.args) this.#release(arg);
    }
    this.#emit("end");
    this.#bind(results, tested);
  }
}
