/**
 * Python's tokens, in two steps. Chevrotain cuts the text into a few classes of lexeme and never fails; `Layout` then
 * names the keywords and operators, drops the line ends inside brackets, and turns indentation into tokens.
 */
import { type CustomPatternMatcherFunc, createToken, type IToken, Lexer, type TokenType } from "chevrotain";
import { CompileError } from "../../ir/diagnostics.js";
import { LIMITS } from "../../ir/limits.js";
import type { Location } from "../../ir/location.js";
import { scanString } from "./strings.js";
import * as T from "./tokens.js";

/** Chevrotain cannot analyse Unicode classes, and skipping its analysis of the rest shortens start-up. */
function lexeme(name: string, pattern: RegExp | CustomPatternMatcherFunc, group?: string): TokenType {
  const exec: CustomPatternMatcherFunc =
    pattern instanceof RegExp
      ? (text, offset) => {
          pattern.lastIndex = offset;
          return pattern.exec(text);
        }
      : pattern;
  return createToken({ name, pattern: exec, line_breaks: false, ...(group && { group }) });
}

function matchString(wanted: "closed" | "unclosed"): CustomPatternMatcherFunc {
  return (text, offset) => {
    const scanned = scanString(text, offset);
    return scanned?.isClosed === (wanted === "closed") ? [text.slice(offset, scanned.end)] : null;
  };
}

const Blank = lexeme("Blank", /[ \t\f]+|#[^\r\n]*|\\[ \t]*(?:\r\n?|\n)/y, Lexer.SKIPPED);
const LineEnd = lexeme("LineEnd", /(?:\r\n?|\n)[ \t\f]*/y);
const Quoted = lexeme("Quoted", matchString("closed"));
const Unclosed = lexeme("Unclosed", matchString("unclosed"));
const Digits = lexeme("Digits", /0[xob][\da-f_]+|(?:\d[\d_]*\.?[\d_]*|\.\d[\d_]*)(?:e[+-]?\d[\d_]*)?j?/iy);
const Word = lexeme("Word", /[A-Za-z_]\w*(?![\w\u0080-\uffff])/y);
const Mark = lexeme("Mark", /\.\.\.|->|(?:\*\*|\/\/|<<|>>|[-+*/%@&|^<>=:])=?|!=|[~()[\]{},;.]/y);
const UnicodeWord = lexeme("UnicodeWord", /[\p{XID_Start}_]\p{XID_Continue}*/uy);
const Stray = lexeme("Stray", /./suy);

let lexer: Lexer | undefined;

const CLOSERS: Readonly<Record<string, string>> = { "(": ")", "[": "]", "{": "}" };
const TAB_WIDTH = 8;

const FROM_WEB = "it probably came from a web page or a word processor; replace it with";
const STRAY_CHARACTERS: readonly (readonly [RegExp, string, string])[] = [
  [/[\u201c-\u201f]/, "a curly quote is not a quote in Python", `${FROM_WEB} a straight "`],
  [/[\u2018-\u201b]/, "a curly quote is not a quote in Python", `${FROM_WEB} a straight '`],
  [/[\u200b-\u200f\u2060\ufeff]/, "an invisible zero-width character is not allowed here", "delete it"],
  [/\p{Zs}/u, "a non-breaking or other special space is not white space in Python", `${FROM_WEB} a plain space`],
  [/[\u2010-\u2015\u2212]/, "a dash is not a minus sign in Python", `${FROM_WEB} -`],
  [/[\0\ufffd]/, "the file is not text in UTF-8 or UTF-16", "save it as UTF-8"],
  [/\\/, "a backslash may only end a line", "remove what follows it"],
];

/** A shell command or a magic in a notebook. */
const startsCommand = ({ image }: IToken): boolean => image[0] === "!" || image[0] === "%";

/** The tokens of a stretch of source. With `inline`, it is one expression, and lines mean nothing. */
export function tokenize(range: Location, mode: "lines" | "inline"): IToken[] {
  lexer ??= new Lexer([Blank, LineEnd, Digits, Mark, Quoted, Unclosed, Word, UnicodeWord, Stray], {
    positionTracking: "onlyOffset",
    skipValidations: true,
    safeMode: true,
  });
  const text = range.source.text.slice(range.start, range.end);
  const layout = new Layout(range, mode, /^[ \t\f]*/.exec(text)?.[0] ?? "");
  for (const lexed of lexer.tokenize(text).tokens) {
    lexed.startOffset += range.start;
    layout.add(lexed);
  }
  return layout.finish();
}

class Layout {
  private readonly tokens: IToken[] = [];
  private readonly brackets: IToken[] = [];
  /** The open blocks. The first has the indentation of the first line, so a snippet may be indented as a whole. */
  private readonly blocks: { width: number; holdsCases: boolean }[] = [];
  /** The index of the current logical line's first token, or undefined between lines. */
  private lineStart: number | undefined;
  private lastLineWasMatch = false;
  private inNotebookCommand = false;

  constructor(
    private readonly range: Location,
    private readonly mode: "lines" | "inline",
    private indentation: string,
  ) {}

  add(lexed: IToken): void {
    if (lexed.tokenType === LineEnd) {
      this.indentation = lexed.image.replace(/^.*[\r\n\f]/s, "");
      if (this.brackets.length === 0) this.endLine();
      return;
    }
    if (this.lineStart === undefined && this.mode === "lines" && !this.inNotebookCommand) {
      if (startsCommand(lexed)) this.startNotebookCommand(lexed);
      else this.startLine(lexed);
    }
    if (this.capturesCommand(lexed)) {
      this.inNotebookCommand = true;
      this.push({ ...lexed, image: "..." }, T.fixedToken("...") ?? T.Name);
    }
    if (this.inNotebookCommand) return;
    if (lexed.tokenType === Mark) this.matchBrackets(lexed);
    else if (lexed.tokenType === Word && this.joinWords(lexed)) return;
    this.push(lexed, this.classify(lexed));
  }

  finish(): IToken[] {
    const open = this.brackets.at(-1);
    if (open) throw this.error(open, `this '${open.image}' is never closed`);
    this.endLine();
    for (let depth = this.blocks.length; depth > 1; depth--) this.pushEmpty(T.Dedent);
    return this.tokens;
  }

  private classify(lexed: IToken): TokenType {
    if (lexed.tokenType === Quoted) return T.StringLiteral;
    if (lexed.tokenType === Unclosed) throw this.error(lexed, "this string is never closed", "add the closing quote");
    if (lexed.tokenType === Digits) return T.NumberLiteral;
    if (lexed.tokenType !== Stray) return T.fixedToken(lexed.image) ?? T.Name;
    const [, message, help] = STRAY_CHARACTERS.find(([pattern]) => pattern.test(lexed.image)) ?? [];
    const code = (lexed.image.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0");
    throw this.error(lexed, message ?? `the character U+${code} is not allowed here`, help);
  }

  /** `not in` and `is not` are one operator each. */
  private joinWords({ image }: IToken): boolean {
    const previous = this.tokens.at(-1);
    const joined = (image === "in" || image === "not") && T.fixedToken(`${previous?.image} ${image}`);
    if (previous && joined) retype(previous, joined).image += ` ${image}`;
    return Boolean(joined);
  }

  private matchBrackets(mark: IToken): void {
    if (Object.hasOwn(CLOSERS, mark.image)) {
      if (this.brackets.push(mark) > LIMITS.nesting) throw nestedTooDeeply(this.locate(mark));
    } else if (")]}".includes(mark.image)) {
      const open = this.brackets.pop();
      if (!open) throw this.error(mark, `this '${mark.image}' closes nothing`);
      if (CLOSERS[open.image] !== mark.image)
        throw this.error(open, `this '${open.image}' is closed by '${mark.image}'`);
    }
  }

  /** `files = !ls`. Only the host knows the command's output, so it reads as `...`. */
  private capturesCommand(lexed: IToken): boolean {
    const isStatement = this.mode === "lines" && this.brackets.length === 0 && !this.inNotebookCommand;
    return isStatement && this.tokens.at(-1)?.image === "=" && startsCommand(lexed);
  }

  /** The line is skipped. One that opens a block may be all of that block, so it reads as `pass`. */
  private startNotebookCommand(first: IToken): void {
    this.inNotebookCommand = true;
    if (this.tokens.at(-2)?.image !== ":" || this.indentation === "") return;
    this.startLine(first);
    this.push({ ...first, image: "pass" }, T.fixedToken("pass") ?? T.Name);
  }

  private startLine(first: IToken): void {
    let width = 0;
    for (const character of this.indentation) width += character === "\t" ? TAB_WIDTH - (width % TAB_WIDTH) : 1;
    const { blocks } = this;
    if (blocks.length === 0 || width > blocks[blocks.length - 1].width) {
      if (blocks.length > 0) this.push({ ...first }, T.Indent);
      blocks.push({ width, holdsCases: this.lastLineWasMatch });
      if (blocks.length > LIMITS.nesting) throw nestedTooDeeply(this.locate(first));
    }
    for (; blocks.length > 1 && width < blocks[blocks.length - 1].width; blocks.pop()) this.pushEmpty(T.Dedent);
    // A file may start with an indented snippet and go on further to the left.
    if (blocks.length === 1 && width < blocks[0].width) blocks[0].width = width;
    if (width !== blocks[blocks.length - 1].width) {
      const help = "indent it like the other lines of its block, and do not mix tabs with spaces";
      throw this.error(first, "the indentation of this line matches no block around it", help);
    }
    this.lineStart = this.tokens.length;
  }

  private endLine(): void {
    this.inNotebookCommand = false;
    if (this.lineStart === undefined) return;
    const [first, second] = this.tokens.slice(this.lineStart, this.lineStart + 2);
    this.lastLineWasMatch = first.image === "match" && this.tokens.at(-1)?.image === ":";
    if (this.lastLineWasMatch) retype(first, T.Match);
    else if (first.image === "case" && this.blocks.at(-1)?.holdsCases) retype(first, T.Case);
    else if (first.image === "type" && second?.tokenType === T.Name) retype(first, T.TypeAlias);
    this.pushEmpty(T.Newline);
    this.lineStart = undefined;
  }

  private push(lexed: IToken, type: TokenType): void {
    this.tokens.push(retype(lexed, type));
  }

  private pushEmpty(type: TokenType): void {
    const last = this.tokens[this.tokens.length - 1];
    this.push({ ...last, image: "", startOffset: last.startOffset + last.image.length }, type);
  }

  private locate({ startOffset, image }: IToken): Location {
    return { source: this.range.source, start: startOffset, end: startOffset + image.length };
  }

  private error(at: IToken, message: string, help?: string): CompileError {
    return new CompileError(message, this.locate(at), help);
  }
}

function retype(lexed: IToken, type: TokenType): IToken {
  lexed.tokenType = type;
  lexed.tokenTypeIdx = type.tokenTypeIdx as number;
  return lexed;
}

export function nestedTooDeeply(at: Location): CompileError {
  const help = "give the inner parts names of their own";
  return new CompileError(`the code is nested deeper than the limit of ${LIMITS.nesting} levels`, at, help);
}
