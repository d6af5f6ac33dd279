import { CompileError } from "../diagnostics.js";
import { LIMITS } from "../limits.js";
import type { Location, SourceFile } from "../location.js";

const SPACE = /(?:\s|\/\/.*)*/y;
const WORD = /[A-Za-z_][\w$.]*/y;
const STRING = /"(?:[^"\\\n]|\\.)*"/y;
const LITERAL = /0x[\da-fA-F]+|-?\d+(?:\.\d*)?(?:[eE][+-]?\d+)?|true\b|false\b/y;
const ESCAPES: Readonly<Record<string, string>> = { n: "\n", t: "\t" };

/** Reads the tokens of IR text. It always stands at the start of the next one. */
export class Scanner {
  protected offset = 0;
  /** Where the last token ended. */
  protected consumed = 0;
  #nesting = 0;

  constructor(protected readonly source: SourceFile) {
    this.advance(0);
  }

  atEnd(): boolean {
    return this.offset >= this.source.text.length;
  }

  /** Whether the next token is on the same line as the last. */
  onSameLine(): boolean {
    return !/[\r\n]/.test(this.source.text.slice(this.consumed, this.offset));
  }

  peek(token: string): boolean {
    if (!this.source.text.startsWith(token, this.offset)) return false;
    return !/^[A-Za-z]/.test(token) || this.look(WORD) === token;
  }

  accept(token: string): boolean {
    const found = this.peek(token);
    if (found) this.advance(token.length);
    return found;
  }

  expect(token: string): void {
    if (!this.accept(token)) throw this.expected(`'${token}'`);
  }

  look(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.offset;
    return pattern.exec(this.source.text)?.[0];
  }

  take(pattern: RegExp, what: string): string {
    const text = this.look(pattern);
    if (text === undefined) throw this.expected(what);
    this.advance(text.length);
    return text;
  }

  atWord(): boolean {
    return this.look(WORD) !== undefined;
  }

  word(): string {
    return this.take(WORD, "a name");
  }

  /** A number, `true` or `false`, as it is written. */
  literal(): string {
    return this.take(LITERAL, "a number");
  }

  string(): string {
    const decode = (run: string): string =>
      new TextDecoder().decode(Uint8Array.from(run.slice(1).split("\\"), (byte) => Number.parseInt(byte, 16)));
    return this.take(STRING, "a string")
      .slice(1, -1)
      .replace(/(?:\\[\da-fA-F]{2})+|\\(.)/g, (run, letter) => (letter ? (ESCAPES[letter] ?? letter) : decode(run)));
  }

  /** A word, or any other name in quotes. */
  name(): string {
    return this.peek('"') ? this.string() : this.word();
  }

  symbol(): string {
    this.expect("@");
    return this.name();
  }

  between<T>(open: string, close: string, inner: () => T): T {
    this.expect(open);
    if (++this.#nesting > LIMITS.irNesting) throw this.error(`brackets are nested more than ${LIMITS.irNesting} deep`);
    const result = inner();
    this.#nesting--;
    this.expect(close);
    return result;
  }

  /** One item or more, with commas between them. */
  separated<T>(item: () => T): T[] {
    const items = [item()];
    while (this.accept(",")) items.push(item());
    return items;
  }

  list<T>(open: string, close: string, item: () => T): T[] {
    return this.between(open, close, () => (this.peek(close) ? [] : this.separated(item)));
  }

  /** Passes over `loc(...)`. Errors point into the text that was given, not at what that was made from. */
  skipLocation(): void {
    if (!this.accept("loc")) return;
    const skipGroup = (): void =>
      this.between("(", ")", () => {
        while (!this.peek(")")) {
          if (this.peek("(")) skipGroup();
          else this.take(this.peek('"') ? STRING : /[^()"]+/y, "')'");
        }
      });
    skipGroup();
  }

  /** From `start` to the end of the last token. */
  since(start: number): Location {
    return { source: this.source, start, end: this.consumed };
  }

  error(message: string, location: Location = this.since(this.offset), help?: string): CompileError {
    return new CompileError(message, location, help);
  }

  expected(what: string): CompileError {
    const found = this.look(/[%^#!@]?[\w$.]{1,40}|\S/uy);
    const location = { source: this.source, start: this.offset, end: this.offset + (found?.length ?? 0) };
    return this.error(`expected ${what}, but found ${found ? `'${found}'` : "the end of the file"}`, location);
  }

  private advance(length: number): void {
    this.consumed = this.offset += length;
    this.offset += this.look(SPACE)?.length ?? 0;
  }
}
