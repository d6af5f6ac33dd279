/** Writes a module in WebAssembly's text format. The instructions of one statement share a line. */

import { type Listing, TextWriter } from "../../ir/index.js";
import {
  BLOCK_OPENERS,
  type Immediate,
  type Instruction,
  MEMORY_IMPORT,
  type Variable,
  type WasmFunction,
  type WasmModule,
} from "./module.js";

const LINE_WIDTH = 100;
const LOCALS_PER_LINE = 5;

export function listWasm({ sharedMemory, globals, constant, functions, customSection }: WasmModule): Listing {
  const writer = new TextWriter();
  const { module, name, minPages, maxSharedPages } = MEMORY_IMPORT;
  writer.line("(module");
  writer.indented(() => {
    // Few assemblers take a custom section without a flag, so it stands in a comment.
    writer.line(`;; ${customSection.name}: ${customSection.text}`);
    writer.line(
      `(import "${module}" "${name}" (memory ${minPages}${sharedMemory ? ` ${maxSharedPages} shared` : ""}))`,
    );
    for (const global of globals)
      writer.line(`(global $${global.name} (mut v128) (v128.const ${words(global.bytes)}))`);
    writer.line(`(global (export "${constant.name}") i32 (i32.const ${constant.value}))`);
    for (const func of functions) writeFunction(writer, func);
  });
  writer.line(")");
  return writer.finish();
}

function writeFunction(writer: TextWriter, { name, exported, parameters, locals, body }: WasmFunction): void {
  const declare = (keyword: string, { name, type }: Variable): string => `(${keyword} $${name} ${type})`;
  const heading = [
    `(func $${name}`,
    ...(exported ? [`(export "${name}")`] : []),
    ...parameters.map((each) => declare("param", each)),
  ];
  writer.line(heading.join(" "));
  writer.indented(() => {
    for (let first = 0; first < locals.length; first += LOCALS_PER_LINE) {
      writer.line(
        locals
          .slice(first, first + LOCALS_PER_LINE)
          .map((each) => declare("local", each))
          .join(" "),
      );
    }
    writeBody(writer, body);
  });
  writer.line(")");
}

function endsStatement({ name }: Instruction): boolean {
  return BLOCK_OPENERS.has(name) || /^(local\.set|br|else|end|call|drop)|\.store/.test(name);
}

function writeBody(writer: TextWriter, body: readonly Instruction[]): void {
  let depth = 0;
  let width = 0;
  body.forEach((instruction, index) => {
    const { name, immediate, location } = instruction;
    const text = immediate ? `${name}${formatImmediate(name, immediate)}` : name;
    if (name === "end" || name === "else") depth--;
    const previous = body[index - 1];
    const continues = previous && !endsStatement(previous) && width + text.length < LINE_WIDTH;
    if (continues) writer.append(`  ${text}`);
    else writer.line("  ".repeat(depth) + text, location);
    width = (continues ? width + 2 : 0) + text.length;
    if (BLOCK_OPENERS.has(name) || name === "else") depth++;
  });
}

function formatImmediate(instruction: string, immediate: Immediate): string {
  switch (immediate.kind) {
    case "name":
      return ` $${immediate.target.name}`;
    case "index":
      return instruction === "memory.size" ? "" : ` ${immediate.index}`;
    case "integer":
      return ` ${immediate.value}`;
    case "float":
      return ` ${Object.is(immediate.value, -0) ? "-0" : String(immediate.value).replace("Infinity", "inf").toLowerCase()}`;
    case "bytes":
      return ` ${instruction === "v128.const" ? words(immediate.bytes) : immediate.bytes.join(" ")}`;
    case "memory":
      return `${immediate.offset ? ` offset=${immediate.offset}` : ""}${immediate.lane === undefined ? "" : ` ${immediate.lane}`}`;
  }
}

function words(bytes: Uint8Array): string {
  const data = new DataView(bytes.buffer);
  return `i32x4 ${[0, 4, 8, 12].map((at) => `0x${data.getUint32(at, true).toString(16)}`).join(" ")}`;
}
