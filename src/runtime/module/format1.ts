const NUMBER = /(?<!\d)(?:0|[1-9]\d{0,4})(?!\d)/g;
const MODULUS = 100_000;

/** The WGSL of a module of format 1, which has each number as its distance from the one in the last line of that form. */
export function fromDeltas(text: string): string {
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
      history[index] = (Number(digits) + (history[index] ?? 0)) % MODULUS;
      return String(history[index++]);
    });
  });
}
