/** A number outside the kernel that differs between two launches, which a cache must notice however it is reached. */
import type { Kernel } from "./kernel.js";

/** The line that is edited ends with the number 2, and ended with 1 before. */
const EDITED = "2  # edited";
const HELPER = `@triton.jit\ndef shift(x):\n    return x + ${EDITED}`;
const CALLER = "@triton.jit\ndef apply(x, fn: tl.constexpr";

/** What the module holds, and how the kernel uses it on X. */
const ROUTES: Readonly<Record<string, readonly [definitions: string, use: string]>> = {
  call: [HELPER, "shift(X)"],
  dict: [`${HELPER}\n\n\nSHIFTS = {"a": shift}`, 'SHIFTS["a"](X)'],
  tuple: [`${HELPER}\n\n\nSHIFTS = (shift,)`, "SHIFTS[0](X)"],
  constexpr: [`${HELPER}\n\n\nSHIFT = tl.constexpr(shift)`, "SHIFT(X)"],
  argument: [`${HELPER}\n\n\n${CALLER}):\n    return fn(x)`, "apply(X, shift)"],
  default: [`${HELPER}\n\n\n${CALLER} = shift):\n    return fn(x)`, "apply(X)"],
  partial: [`import functools\n\n\n${HELPER}\n\n\nSHIFT = functools.partial(shift)`, "SHIFT(X)"],
  constant: [`STEP = ${EDITED}\nSTEPS = {"a": tl.constexpr(STEP)}`, '(X + STEPS["a"])'],
  field: [
    `import dataclasses\n\n\n@dataclasses.dataclass\nclass Settings:\n    step: int = ${EDITED}\n\n\nSETTINGS = Settings()`,
    "(X + SETTINGS.step)",
  ],
};

/** Adds the edited number to an integer tile. A kernel has one such number. */
export function plusEdited(text: string, kernel: Kernel): string {
  const [definitions, use] = ROUTES[kernel.choices.pick(Object.keys(ROUTES))];
  kernel.helpers.add(definitions);
  kernel.edit = [EDITED.replace("2", "1"), EDITED];
  return use.replace("X", text);
}
