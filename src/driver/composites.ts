// The entries of `--signature` that stand for several parameters: `(i32,*fp32)` and `tensordesc<fp16[64,32]>`.
import { dtypeOf } from "../abi/types.js";
import type { Composite, Kernel } from "../frontend/index.js";
import { CompileError } from "../ir/diagnostics.js";
import { parameterNamed, parseType, signatureEntries } from "./signature.js";

/** The kernel with plain parameters for those entries, and the rest of the signature. */
export function expandComposites(kernel: Kernel, signature: string): { kernel: Kernel; signature: string } {
  if (!/[(<]/.test(signature) || !kernel.withComposites) return { kernel, signature };
  const entries = signatureEntries(signature, kernel).map(([name, text]) => ({
    name,
    text,
    composite: parseComposite(text, name),
  }));
  const composites = entries.flatMap(({ name, composite }) => (composite ? [[name, composite] as const] : []));
  const constexpr = composites.map(([name]) => parameterNamed(kernel, name)).find((parameter) => parameter.constexpr);
  if (constexpr) throw new CompileError(`'${constexpr.name}' is a constexpr, which has no type`, constexpr.location);
  return {
    kernel: kernel.withComposites(Object.fromEntries(composites)),
    signature: entries.flatMap(({ name, text, composite }) => (composite ? [] : `${name}=${text}`)).join(","),
  };
}

function parseComposite(text: string, name: string): Composite | undefined {
  const [, items] = text.match(/^\((.+?),?\)$/s) ?? [];
  if (items) return { kind: "tuple", items: items.split(",").map((item) => parseType(item.trim(), name)) };
  const [, element, block] = text.match(/^tensordesc<(\w+)\[(\d+(?:, *\d+)*)\]>$/) ?? [];
  if (!element) return undefined;
  return { kind: "descriptor", element: dtypeOf(parseType(element, name)), block: block.split(",").map(Number) };
}
