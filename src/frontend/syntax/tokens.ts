import { createToken, Lexer, type TokenType } from "chevrotain";

/** Operators that stand between two operands; the parser orders them by precedence afterwards. */
export const Infix = category("an operator");
export const Prefix = category("a sign");
export const Augmented = category("an augmented assignment");
/** `True`, `False`, `None` and `...`. */
export const Singleton = category("a constant");
export const Stars = category("'*' or '**'");

export const Name = category("a name");
export const NumberLiteral = category("a number");
export const StringLiteral = category("a string");
export const Newline = category("the end of the line");
export const Indent = category("an indented block");
export const Dedent = category("the end of a block");
/** These three are keywords only at the start of their own statements. */
export const Match = category("'match'");
export const Case = category("'case'");
export const TypeAlias = category("'type'");

function category(label: string): TokenType {
  return createToken({ name: label, label, pattern: Lexer.NA });
}

const fixed = new Map<string, TokenType>();

/** The token type of a keyword or punctuation mark. */
export function token(text: string, ...categories: TokenType[]): TokenType {
  const type = fixed.get(text) ?? createToken({ name: `<${text}>`, label: `'${text}'`, pattern: Lexer.NA, categories });
  fixed.set(text, type);
  return type;
}

export function fixedToken(text: string): TokenType | undefined {
  return fixed.get(text);
}

function declare(words: string, ...categories: TokenType[]): void {
  for (const word of words.split(" ")) token(word.replace("_", " "), ...categories);
}

declare("+ -", Infix, Prefix);
declare("* **", Infix, Stars);
declare("/ // % @ << >> & | ^ < <= > >= == != in not_in is is_not and or", Infix);
declare("~ not await", Prefix);
declare("+= -= *= /= //= %= **= @= <<= >>= &= |= ^=", Augmented);
declare("True False None ...", Singleton);
declare("( ) [ ] { } , : ; . = := ->");
declare("as assert async break class continue def del elif else except finally for from global if import lambda");
declare("nonlocal pass raise return try while with yield");

export const VOCABULARY: TokenType[] = [
  ...[Infix, Prefix, Augmented, Singleton, Stars, Name, NumberLiteral, StringLiteral, Newline, Indent, Dedent],
  ...[Match, Case, TypeAlias, ...fixed.values()],
];
