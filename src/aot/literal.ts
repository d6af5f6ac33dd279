// Every name and string from a kernel goes through these on its way into JavaScript.

/** JavaScript source for plain data, which is also safe inside a `<script>` element. */
export function literal(value: unknown): string {
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value === "string") {
    const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
    return JSON.stringify(value).replace(/[<\u007f-\uffff]/g, escaped);
  }
  if (Array.isArray(value)) return `[${value.map(literal).join(",")}]`;
  if (typeof value !== "object" || value === null) return Object.is(value, -0) ? "-0" : String(value);
  const fields = Object.entries(value).filter(([, field]) => field !== undefined);
  return `{${fields.map(([name, field]) => `${name === "__proto__" ? `[${literal(name)}]` : nameOrString(name)}:${literal(field)}`).join(",")}}`;
}

export function nameOrString(name: string): string {
  return /^[A-Za-z_]\w*$/.test(name) ? name : literal(name);
}
