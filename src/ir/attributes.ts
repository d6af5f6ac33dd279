import type { Type } from "./types.js";

/** Compile-time data on an op, a type or a module. */
export type Attr = number | bigint | string | boolean | Type | readonly Attr[] | Attrs;

export interface Attrs {
  readonly [name: string]: Attr | undefined;
}

/** `typed` spells integers and their lists as MLIR does: `1 : i32` and `array<i32: 1, 0>`. */
export type AttrStyle = "plain" | "typed";

/** Marks types, to tell them from dictionaries. */
export const TYPE_BRAND: unique symbol = Symbol("type");

export function isType(attr: Attr): attr is Type {
  return typeof attr === "object" && TYPE_BRAND in attr;
}

export function isList(attr: Attr | undefined): attr is readonly Attr[] {
  return Array.isArray(attr);
}

export function isDictionary(attr: Attr | undefined): attr is Attrs {
  return typeof attr === "object" && !isList(attr) && !isType(attr);
}

export function sameAttr(a: Attr | undefined, b: Attr | undefined): boolean {
  if (Object.is(a, b)) return true;
  if (isList(a) && isList(b)) return a.length === b.length && a.every((item, index) => sameAttr(item, b[index]));
  if (!isDictionary(a) || !isDictionary(b)) return false;
  for (const name in a) if (!sameAttr(a[name], b[name])) return false;
  for (const name in b) if (a[name] === undefined && b[name] !== undefined) return false;
  return true;
}

/** Equal attributes, and only those, have equal text. */
export function formatAttr(attr: Attr, style: AttrStyle = "plain"): string {
  switch (typeof attr) {
    case "string":
      return quote(attr);
    case "boolean":
      return String(attr);
    case "bigint":
      return `${attr} : i64`;
    case "number":
      return `${Object.is(attr, -0) ? "-0.0" : attr}${style === "typed" ? " : i32" : ""}`;
  }
  if (isType(attr)) return attr.text;
  if (!isList(attr)) return formatDictionary(attr, style);
  const items = attr.map((item) => formatAttr(item)).join(", ");
  return style === "typed" ? `array<i32${items && ": "}${items}>` : `[${items}]`;
}

function formatDictionary(attrs: Attrs, style: AttrStyle): string {
  const entries: string[] = [];
  for (const name of Object.keys(attrs).sort()) {
    const attr = attrs[name];
    if (attr !== undefined) entries.push(`${formatName(name)} = ${formatAttr(attr, style)}`);
  }
  return `{${entries.join(", ")}}`;
}

export function formatName(name: string): string {
  return /^[A-Za-z_][\w$.]*$/.test(name) ? name : quote(name);
}

/** A string literal in printable ASCII, with every other byte escaped as in MLIR. */
export function quote(text: string): string {
  const escapeByte = (byte: number): string => `\\${byte.toString(16).toUpperCase().padStart(2, "0")}`;
  const escapeRun = (run: string): string => Array.from(new TextEncoder().encode(run), escapeByte).join("");
  return `"${text.replace(/[^ !#-[\]-~]+/g, escapeRun)}"`;
}
