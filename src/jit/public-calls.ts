// The mistakes that a caller without types can make in a call to the library, and that would pass in silence.

import { describeValue } from "../abi/values.js";
import type { CompileOptions } from "../driver/compile-options.js";
import type { ImportResolver, LoadOptions } from "../frontend/index.js";
import { CompileError, suggestName } from "../ir/diagnostics.js";
import type { DeviceOptions } from "../runtime/api.js";
import { DeviceError } from "../runtime/errors.js";

type Kind = "string" | "number" | "boolean" | "function" | "object" | "boolean or string";
type Kinds<Options> = Readonly<Record<keyof Options, Kind>>;

const LOAD: Kinds<LoadOptions> = { fileName: "string", resolveImport: "function" };

const COMPILE: Kinds<CompileOptions> = {
  emit: "string",
  target: "string",
  constexprs: "object",
  signature: "string",
  numWarps: "number",
  optimize: "boolean",
  features: "object",
  limits: "object",
  onNote: "function",
};

const DEVICE: Kinds<DeviceOptions> = {
  threads: "number",
  portable: "boolean",
  device: "object",
  cacheSize: "number",
  persist: "boolean or string",
  debug: "boolean",
  onPrint: "function",
};

/** Gives the options, with a resolver whose answers are checked too. */
export function checkLoad(source: unknown, options: LoadOptions = {}): LoadOptions {
  if (typeof source === "string" && /^[^\n#]*\.(tk|py|ttir)$/.test(source)) {
    const message = `load() takes the text of a file, and ${describeValue(source)} is a path`;
    throw new CompileError(message, undefined, "read the file first, with readFileSync or fetch");
  }
  const fault = faultIn("load", options, LOAD);
  if (fault) throw new CompileError(fault);
  return { ...options, resolveImport: options.resolveImport && checked(options.resolveImport) };
}

export function checkCompile(options: CompileOptions = {}): void {
  const fault = faultIn("compile", options, COMPILE);
  if (fault) throw new CompileError(fault);
}

export function checkOpenDevice(target: unknown = "auto", options: DeviceOptions = {}): void {
  if (typeof target !== "string") {
    throw new DeviceError(`openDevice() takes a target such as "auto" first, not ${describeValue(target)}`);
  }
  const fault = faultIn("openDevice", options, DEVICE);
  if (fault) throw new DeviceError(fault);
}

export function checkCheck(options: unknown): void {
  const fault = faultIn("check", options, { targets: "object", rtol: "number", atol: "number", onPrint: "function" });
  if (fault) throw new DeviceError(fault);
}

function faultIn(call: string, options: unknown, kinds: Readonly<Record<string, Kind>>): string | undefined {
  if (!isOfKind(options, "object")) return `${call}() takes its options in an object, not ${describeValue(options)}`;
  const names = Object.keys(kinds);
  for (const [name, value] of Object.entries(options as object)) {
    if (value === undefined) continue;
    if (!names.includes(name)) {
      return `${call}() has no option '${name}'; ${suggestName(name, names) ?? `its options are ${names.join(", ")}`}`;
    }
    if (!isOfKind(value, kinds[name])) {
      return `the option '${name}' of ${call}() must be of type ${kinds[name]}, not ${describeValue(value)}`;
    }
  }
  return undefined;
}

function isOfKind(value: unknown, kind: Kind): boolean {
  return kind.split(" or ").includes(typeof value) && value !== null;
}

function checked(resolveImport: ImportResolver): ImportResolver {
  return (path, importer) => {
    const file = resolveImport(path, importer);
    if (!file) return undefined;
    const hasSource = typeof file.source === "string" || ArrayBuffer.isView(file.source);
    if (hasSource && typeof file.fileName === "string") return file;
    throw new CompileError(
      `resolveImport gave ${describeValue(file)} for ${path}`,
      undefined,
      "return { fileName, source } or undefined, and without waiting",
    );
  };
}
