// The values that JavaScript hands to the compiler and to the runtime alike.

/** A constexpr, or the default of a scalar. */
export type FixedValue =
  number | bigint | boolean | string | null | readonly FixedValue[] | { readonly python: string };

/** Triton's options, which go with the arguments. Only the first means anything here. */
export const LAUNCH_OPTIONS: readonly string[] = ["num_warps", "num_stages", "num_ctas", "maxnreg"];

export type Scalar = number | bigint | boolean;

export function isScalar(value: unknown): value is Scalar {
  return typeof value === "number" || typeof value === "bigint" || typeof value === "boolean";
}

/** A value of any kind, as an error message shows it. */
export function describeValue(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value.replace(/(.{60}).{4,}/s, "$1..."));
  if (typeof value === "function") return "a function";
  if (typeof value !== "object" || !value) return String(value);
  const kind = value.constructor?.name ?? "object";
  return `${/^[AEIO]/i.test(kind) ? "an" : "a"} ${kind}`;
}

/** Text that tells constants apart. */
export function spellConstant(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(spellConstant).join(", ")}]`;
  if (typeof value === "string") return JSON.stringify(value);
  return (value as { python?: string } | null)?.python ?? describeValue(value);
}
