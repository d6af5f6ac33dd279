/** Writes a module in WebAssembly's binary format. */

import {
  BLOCK_OPENERS,
  type Immediate,
  type Instruction,
  i32Const,
  MEMORY_IMPORT,
  type Named,
  type ValueType,
  type WasmFunction,
  type WasmModule,
} from "./module.js";
import { OPCODES } from "./opcodes.js";

const MAGIC_AND_VERSION = [0x00, 0x61, 0x73, 0x6d, 1, 0, 0, 0];
const SECTION = { custom: 0, type: 1, import: 2, function: 3, global: 6, export: 7, code: 10 } as const;
const VALUE_TYPE: Readonly<Record<ValueType, number>> = { i32: 0x7f, i64: 0x7e, f32: 0x7d, f64: 0x7c, v128: 0x7b };
const EXTERNAL_KIND = { function: 0, memory: 2, global: 3 } as const;
const LIMITS = { minimumOnly: 0, sharedWithMaximum: 3 } as const;
const FUNCTION_TYPE = 0x60;
const EMPTY_BLOCK_TYPE = 0x40;
const MUTABILITY = { constant: 0, mutable: 1 } as const;

class ByteWriter {
  bytes: number[] = [];

  raw(bytes: ArrayLike<number>): void {
    for (let i = 0; i < bytes.length; i++) this.bytes.push(bytes[i]);
  }

  /** Unsigned LEB128. */
  unsigned(value: number): void {
    let rest = value;
    for (; rest > 0x7f; rest >>>= 7) this.bytes.push((rest & 0x7f) | 0x80);
    this.bytes.push(rest);
  }

  /** Signed LEB128. */
  signed(value: bigint): void {
    let rest = value;
    for (; rest < -0x40n || rest >= 0x40n; rest >>= 7n) this.bytes.push(Number(rest & 0x7fn) | 0x80);
    this.bytes.push(Number(rest & 0x7fn));
  }

  list<T>(items: readonly T[], write: (item: T) => void): void {
    this.unsigned(items.length);
    for (const item of items) write(item);
  }

  name(text: string): void {
    this.sized((out) => out.raw(new TextEncoder().encode(text)));
  }

  /** What `write` produces, after its length in bytes. */
  sized(write: (out: ByteWriter) => void): void {
    const content = new ByteWriter();
    write(content);
    this.unsigned(content.bytes.length);
    this.bytes = this.bytes.concat(content.bytes);
  }

  section(id: number, write: (out: ByteWriter) => void): void {
    this.unsigned(id);
    this.sized(write);
  }
}

export function encodeModule({ sharedMemory, globals, constant, functions, customSection }: WasmModule): Uint8Array {
  const file = new ByteWriter();
  file.raw(MAGIC_AND_VERSION);
  file.section(SECTION.type, (out) => out.list(functions, (func) => writeSignature(out, func)));
  file.section(SECTION.import, (out) => out.list([sharedMemory], (shared) => writeMemoryImport(out, shared)));
  file.section(SECTION.function, (out) => out.list(functions, ({ index }) => out.unsigned(index)));
  const initializers = [
    ...globals.map(({ bytes }): Instruction => ({ name: "v128.const", immediate: { kind: "bytes", bytes } })),
    i32Const(constant.value),
  ];
  file.section(SECTION.global, (out) => out.list(initializers, (initializer) => writeGlobal(out, initializer)));
  const exports = [
    { name: constant.name, index: globals.length, kind: EXTERNAL_KIND.global },
    ...functions.filter(({ exported }) => exported).map((func) => ({ ...func, kind: EXTERNAL_KIND.function })),
  ];
  file.section(SECTION.export, (out) => out.list(exports, (entry) => writeExport(out, entry, entry.kind)));
  file.section(SECTION.code, (out) => out.list(functions, (func) => out.sized((code) => writeCode(code, func))));
  file.section(SECTION.custom, (out) => {
    out.name(customSection.name);
    out.raw(new TextEncoder().encode(customSection.text));
  });
  return new Uint8Array(file.bytes);
}

function writeSignature(out: ByteWriter, { parameters }: WasmFunction): void {
  out.unsigned(FUNCTION_TYPE);
  out.list(parameters, ({ type }) => out.unsigned(VALUE_TYPE[type]));
  out.unsigned(0);
}

function writeMemoryImport(out: ByteWriter, shared: boolean): void {
  const { module, name, minPages, maxSharedPages } = MEMORY_IMPORT;
  out.name(module);
  out.name(name);
  const limits = shared ? [LIMITS.sharedWithMaximum, minPages, maxSharedPages] : [LIMITS.minimumOnly, minPages];
  for (const field of [EXTERNAL_KIND.memory, ...limits]) out.unsigned(field);
}

function writeGlobal(out: ByteWriter, initializer: Instruction): void {
  out.raw(
    initializer.name === "v128.const" ? [VALUE_TYPE.v128, MUTABILITY.mutable] : [VALUE_TYPE.i32, MUTABILITY.constant],
  );
  writeExpression(out, [initializer]);
}

function writeExport(out: ByteWriter, { name, index }: Named, kind: number): void {
  out.name(name);
  out.unsigned(kind);
  out.unsigned(index);
}

function writeCode(out: ByteWriter, { locals, body }: WasmFunction): void {
  const runs: { type: ValueType; count: number }[] = [];
  for (const { type } of locals) {
    const last = runs.at(-1);
    if (last?.type === type) last.count++;
    else runs.push({ type, count: 1 });
  }
  out.list(runs, ({ type, count }) => {
    out.unsigned(count);
    out.unsigned(VALUE_TYPE[type]);
  });
  writeExpression(out, body);
}

function writeExpression(out: ByteWriter, instructions: readonly Instruction[]): void {
  for (const instruction of instructions) writeInstruction(out, instruction);
  writeInstruction(out, { name: "end" });
}

function writeInstruction(out: ByteWriter, { name, immediate }: Instruction): void {
  const opcode = OPCODES.get(name);
  if (!opcode) throw new Error(`WebAssembly has no instruction ${name}`);
  if (opcode.prefix === undefined) {
    out.bytes.push(opcode.code);
  } else {
    out.bytes.push(opcode.prefix);
    out.unsigned(opcode.code);
  }
  if (BLOCK_OPENERS.has(name)) out.unsigned(EMPTY_BLOCK_TYPE);
  if (immediate) writeImmediate(out, immediate);
}

function writeImmediate(out: ByteWriter, immediate: Immediate): void {
  switch (immediate.kind) {
    case "name":
      out.unsigned(immediate.target.index);
      break;
    case "index":
      out.unsigned(immediate.index);
      break;
    case "integer":
      out.signed(immediate.value);
      break;
    case "float":
      out.raw(new Uint8Array((immediate.type === "f32" ? Float32Array : Float64Array).of(immediate.value).buffer));
      break;
    case "bytes":
      out.raw(immediate.bytes);
      break;
    case "memory":
      out.unsigned(Math.log2(immediate.bytes));
      out.unsigned(immediate.offset);
      if (immediate.lane !== undefined) out.unsigned(immediate.lane);
      break;
  }
}
