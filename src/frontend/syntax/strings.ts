import type { Location } from "../../ir/location.js";

const OPENING = /([rR][bBfFtT]?|[bBfFtT][rR]?|[uU])?("""|'''|"|')/y;

/** A literal that is never closed ends where that shows, so that no text is scanned twice. */
interface Scanned {
  readonly end: number;
  readonly isClosed: boolean;
}

/** The string literal that starts at `offset`, if one does. */
export function scanString(text: string, offset: number): Scanned | undefined {
  OPENING.lastIndex = offset;
  const opening = OPENING.exec(text);
  if (!opening) return undefined;
  const [{ length }, prefix = "", quote] = opening;
  const formatted = /[ft]/i.test(prefix);
  for (let at = offset + length; at < text.length; at++) {
    const character = text[at];
    if (character === quote[0] && text.startsWith(quote, at)) return { end: at + quote.length, isClosed: true };
    if (quote.length === 1 && (character === "\n" || character === "\r")) return { end: at, isClosed: false };
    if (character === "\\" && text[at + 1] !== "{") at += text.startsWith("\r\n", at + 1) ? 2 : 1;
    else if (formatted && character === "{") at = text[at + 1] === "{" ? at + 1 : scanField(text, at + 1).close;
  }
  return { end: text.length, isClosed: false };
}

/** Finds the end of an f-string field's expression, and the brace that closes the field. */
function scanField(text: string, start: number): { end: number; close: number } {
  let end: number | undefined;
  for (let at = start, open = 0; at < text.length; at++) {
    const character = text[at];
    if (character === "}" && open === 0) return { end: end ?? at, close: at };
    if (end !== undefined) open += Number(character === "{") - Number(character === "}");
    else if ("([{".includes(character)) open++;
    else if (")]}".includes(character)) open--;
    else if (open === 0 && /^(:|![rsa]|= *[}!:])/.test(text.slice(at, at + 3))) end = at;
    else if (character === '"' || character === "'") at = (scanString(text, at) as Scanned).end - 1;
  }
  return { end: start, close: text.length };
}

const ESCAPES: Readonly<Record<string, string>> = {
  n: "\n",
  t: "\t",
  r: "\r",
  0: "\0",
  "\\": "\\",
  "'": "'",
  '"': '"',
};

function applyEscapes(text: string): string {
  return text.replace(/\\(?:x([\da-f]{2})|u([\da-f]{4})|(\n)|(.))/gi, (whole, byte, unit, lineEnd, letter) => {
    if (byte ?? unit) return String.fromCharCode(Number.parseInt(byte ?? unit, 16));
    return lineEnd ? "" : (ESCAPES[letter] ?? whole);
  });
}

/** The text of a literal, between which the fields of an f-string stand as the locations of their expressions. */
export function decodeString({ source, start, end }: Location): (string | Location)[] {
  const { text } = source;
  OPENING.lastIndex = start;
  const [{ length }, prefix = "", quote] = OPENING.exec(text) as RegExpExecArray;
  const last = end - quote.length;
  const plain = (from: number, to: number): string => {
    const raw = text.slice(from, to).replace(/\r\n?/g, "\n");
    return /r/i.test(prefix) ? raw : applyEscapes(raw);
  };
  if (!/f/i.test(prefix)) return [plain(start + length, last)];

  const parts: (string | Location)[] = [];
  let from = start + length;
  for (let at = from; at < last; at++) {
    if (text[at] !== "{" && text[at] !== "}") continue;
    parts.push(plain(from, at));
    if (text[at + 1] === text[at] || text[at] === "}") parts.push(text[at++]);
    else {
      const field = scanField(text, at + 1);
      parts.push({ source, start: at + 1, end: field.end });
      at = field.close;
    }
    from = at + 1;
  }
  return [...parts, plain(from, last)];
}
