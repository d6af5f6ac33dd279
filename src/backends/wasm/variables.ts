/** The locals of `program`, and the globals that hold its vector constants. */

import { CompileError, type Location, UniqueNames } from "../../ir/index.js";
import { LIMITS } from "../../ir/limits.js";
import { PROGRAM_PARAMETERS } from "./entry.js";
import { type Instruction, type ValueType, type Variable, variableAccess, type WasmGlobal } from "./module.js";

/** Up to here each value gets a local with its own name, which reads better. Beyond, locals are used again. */
const NAMED_LOCALS = 1000;

export const UNROLL_LESS = "unroll less: use range in place of tl.static_range";

export class Variables {
  readonly locals: Variable[] = [];
  readonly globals: WasmGlobal[] = [];
  /** Copies the globals to locals. */
  readonly prologue: Instruction[] = [];
  readonly #names = new UniqueNames();
  readonly #free: Record<ValueType, Variable[]> = { i32: [], i64: [], f32: [], f64: [], v128: [] };
  readonly #constants = new Map<string, Variable>();

  constructor(private readonly location: Location | undefined) {
    for (const { name } of PROGRAM_PARAMETERS) this.#names.fresh(name);
  }

  take(type: ValueType, hint: string): Variable {
    return (this.locals.length >= NAMED_LOCALS ? this.#free[type].pop() : undefined) ?? this.#declare(type, hint);
  }

  release(local: Variable): void {
    this.#free[local.type].push(local);
  }

  /**
   * V8 rebuilds a `v128.const` on every trip of a loop. It cannot do that to the value of a mutable global, which is
   * read once and then stays in a register or on the stack.
   */
  pushConstant(bytes: Uint8Array): Instruction {
    if (bytes.every((byte) => byte === 0)) return { name: "v128.const", immediate: { kind: "bytes", bytes } };
    const key = bytes.join();
    let local = this.#constants.get(key);
    if (!local) {
      local = this.#declare("v128", "constant");
      const global = { name: local.name, index: this.globals.length, bytes };
      this.globals.push(global);
      this.prologue.push(variableAccess("global.get", global), variableAccess("local.set", local));
      this.#constants.set(key, local);
    }
    return variableAccess("local.get", local);
  }

  #declare(type: ValueType, hint: string): Variable {
    const local = { name: this.#names.fresh(hint), index: PROGRAM_PARAMETERS.length + this.locals.length, type };
    if (local.index >= LIMITS.wasmLocals) {
      const message = `the kernel keeps more than ${LIMITS.wasmLocals} values at once, which WebAssembly does not allow`;
      throw new CompileError(message, this.location, UNROLL_LESS);
    }
    this.locals.push(local);
    return local;
  }
}
