/** Loops of every kind. Each ends within a known number of trips. */
import { scalarIndex } from "./addresses.js";
import { expression } from "./expressions.js";
import type { Kernel } from "./kernel.js";
import { castText, type Index } from "./types.js";

/** An end for a loop: a number, a multiple of a counter, or a value from memory. */
function loopEnd(kernel: Kernel): Index {
  const kind = kernel.choices.pick(["number", "number", "counter", "loaded"]);
  if (kind === "loaded")
    return {
      text: `(${expression({ dtype: kernel.choices.pick(["i32", "i64"]), shape: [], depth: 1 }, kernel).text} & 3)`,
      low: 0,
      high: 3,
    };
  const value = kernel.choices.pick([2, 0, 1, 3, 4]);
  const counter = kind === "counter" ? scalarIndex(kernel, [1]) : undefined;
  return counter && counter.high <= 4 ? counter : { text: kernel.integer(value), low: value, high: value };
}

/** The step after the last trip takes the counter past the end of its type, where it must not wrap. */
function loopAtLimit(kernel: Kernel, body: () => void): void {
  const { choices } = kernel;
  const [counter, trip] = [`k${choices.id}`, `i${choices.id}`];
  const [step, trips] = [choices.pick([2, 3, 16, 500_000_000]), choices.int(1, 4)];
  const span = (trips - 1) * step + 1;
  const dtype = choices.pick(["i32", "i32", "i64", "u32"]);
  const isFalling = dtype !== "u32" && choices.chance(0.3);
  const top = 2n ** { i32: 31n, u32: 32n, i64: 63n }[dtype] - 1n;
  const end = castText(`(tl.cast(${kernel.integer(0)}, tl.int64) + ${isFalling ? -top : top})`, dtype);
  const start = `(${end} ${isFalling ? "+" : "-"} ${span})`;
  const stride = isFalling ? -step : castText(`tl.cast(${kernel.integer(step)}, tl.int32)`, dtype);
  const heading = `for ${counter} in range(${start}, ${end}, ${stride}):`;
  kernel.block(heading, { counter: { text: trip, low: 0, high: trips - 1 }, trips }, () => {
    kernel.emit(`${trip} = ((${counter} - ${start}) // ${stride}).to(tl.int32)`);
    body();
  });
}

export function loop(kernel: Kernel, body: () => void): void {
  const { choices } = kernel;
  const name = `i${choices.id}`;
  const kind = choices.pick(["range", "range", "stepped", "backwards", "static", "while", "atLimit"]);
  if (kind === "atLimit") {
    loopAtLimit(kernel, body);
    return;
  }
  const end = kind === "static" ? { text: "2", high: 2 } : loopEnd(kernel);
  const step = kind === "stepped" ? choices.pick([2, 3, 16]) : 1;
  const start = kind === "stepped" ? choices.int(0, 2) : 0;
  const headings = {
    range: () => `for ${name} in range(${end.text}):`,
    stepped: () => `for ${name} in tl.range(${kernel.integer(start)}, ${end.text} * ${step}, ${kernel.integer(step)}):`,
    backwards: () => `for ${name} in range(${end.text} - 1, -1, -1):`,
    static: () => `for ${name} in tl.static_range(${end.text}):`,
    while: () => `while ${name} < ${end.text}:`,
  };
  if (kind === "while") kernel.emit(`${name} = 0`);
  const counter = { text: name, low: 0, high: Math.max(0, end.high * step - 1) };
  kernel.block(headings[kind](), { counter, trips: end.high }, () => {
    body();
    if (kind === "while") kernel.emit(`${name} += 1`);
  });
}
