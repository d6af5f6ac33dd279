import { formatAttr } from "../attributes.js";
import type { Module } from "../module.js";
import { OpPrinter } from "./op-printer.js";
import { type Listing, TextWriter } from "./writer.js";

/** In text, each attribute of a module has this prefix, so that Triton ignores it. */
export const MODULE_ATTR_PREFIX = "tilec.";

export function printModule(module: Module): string {
  return listModule(module).text;
}

/** The text of a module, with the source location of each line. */
export function listModule(module: Module): Listing {
  const writer = new TextWriter();
  const printer = new OpPrinter(writer);
  const prefixed = Object.entries(module.attrs).map(([name, attr]) => [MODULE_ATTR_PREFIX + name, attr]);
  const attrs = formatAttr(Object.fromEntries(prefixed));
  writer.line(attrs === "{}" ? "module {" : `module attributes ${attrs} {`);
  writer.indented(() => {
    for (const func of module.functions.ops) printer.op(func);
  });
  writer.line("}");
  return writer.finish(Array.from(printer.layoutAliases, ([layout, alias]) => `${alias} = ${layout}`));
}
