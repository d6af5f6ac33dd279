import { type Builder, generate, type Value } from "../../ir/index.js";

/** A loop from zero, or just its body if it has one trip. */
export function count(builder: Builder, end: number, step: number, body: (index: Value) => void): void {
  if (end === step) body(builder.int(0));
  else builder.forLoop([0, end, step], [], (index) => void body(index));
}

export const range = (length: number): number[] => generate(length, (index) => index);
