// The entries of `--signature` that stand for several parameters: `(i32,*fp32)` and `tensordesc<fp16[64,32]>`.

import { type Composite, type Composites, isComposite, itemName, MAX_NESTING, partsOf } from "../abi/composites.js";
import { dtypeOf } from "../abi/types.js";
import { CompileError } from "../ir/diagnostics.js";
import type { Kernel } from "./kernel.js";
import { parameterNamed, parseType, signatureEntries, splitItems } from "./signature.js";

/** The kernel with plain parameters for those entries and for the given composites, and the rest of the signature. */
export function expandComposites(
  kernel: Kernel,
  { signature = "", composites: given }: { readonly signature?: string; readonly composites?: Composites },
): { kernel: Kernel; signature: string; composites?: Composites } {
  const plain: string[] = [];
  const written = signatureEntries(signature, kernel).flatMap(([name, text]) => {
    const composite = parseForm(text, name, plain);
    return composite ? [[name, composite] as const] : [];
  });
  const composites = [...written, ...Object.entries(given ?? {})];
  if (composites.length === 0) return { kernel, signature };
  if (!kernel.withComposites) throw new CompileError(`'${composites[0][0]}' is a plain parameter`, kernel.location);
  for (const [name, form] of composites) checkParts(kernel, name, form);
  return {
    composites: Object.fromEntries(composites),
    kernel: kernel.withComposites(Object.fromEntries(composites)),
    signature: plain.join(","),
  };
}

function checkParts(kernel: Kernel, name: string, form: Composites[string]): void {
  const { constexpr, location } = parameterNamed(kernel, name);
  if (constexpr && isComposite(form)) throw new CompileError(`'${name}' is a constexpr, which has no type`, location);
  for (const [part] of partsOf(name, form)) {
    if (part === name || kernel.parameters.every((parameter) => parameter.name !== part)) continue;
    throw new CompileError(
      `a part of '${name}' is passed as '${part}', which is a parameter too`,
      location,
      "rename one of them",
    );
  }
}

/** What is no tuple or descriptor joins the `plain` entries, under the name that it is passed by. */
function parseForm(text: string, name: string, plain: string[], depth = 0): Composite | null {
  const [, items] = (depth < MAX_NESTING && text.match(/^\((.+)\)$/s)) || [];
  if (items) {
    const forms = splitItems(items).map((item, index) => parseForm(item, itemName(name, index), plain, depth + 1));
    return { kind: "tuple", items: forms };
  }
  const [, element, block] = text.match(/^tensordesc<(\w+)\[(\d+(?:, *\d+)*)\]>$/) ?? [];
  if (element) {
    return { kind: "descriptor", element: dtypeOf(parseType(element, name)), block: block.split(",").map(Number) };
  }
  plain.push(`${name}=${text}`);
  return null;
}
