/**
 * Unrolled WGSL repeats a few lines with rising numbers, which zlib cannot see. Writing each number as its distance
 * from the one in the last line of that form makes the repeats exact, and the compressed code a quarter of the size.
 *
 *   let v8 = v2 + 32u;      let v8 = v2 + 32u;
 *   let v9 = v2 + 40u;      let v1 = v0 + 8u;
 *   let v10 = v2 + 48u;     let v1 = v0 + 8u;
 */
export function toDeltas(text: string): string {
  return recode(text, "encode");
}

export function fromDeltas(text: string): string {
  return recode(text, "decode");
}

/** Longer numbers stay as they are. A distance is modular, so it is such a number again. */
const NUMBER = /(?<!\d)(?:0|[1-9]\d{0,4})(?!\d)/g;
const MODULUS = 100_000;

function recode(text: string, direction: "encode" | "decode"): string {
  const latest = new Map<string, number[]>();
  const definitions = [0];
  return text.replace(/.+/g, (line) => {
    const form = line.replace(NUMBER, "#");
    const numbers = latest.get(form) ?? [];
    latest.set(form, numbers);
    // A new value is numbered after the last one, whatever the form of that line was.
    const defines = /^(let|var) v#/.test(form);
    let index = 0;
    return line.replace(NUMBER, (digits) => {
      const history = defines && index === 0 ? definitions : numbers;
      const [given, before] = [Number(digits), history[index] ?? 0];
      const result = (direction === "encode" ? given - before + MODULUS : given + before) % MODULUS;
      history[index++] = direction === "encode" ? given : result;
      return String(result);
    });
  });
}
