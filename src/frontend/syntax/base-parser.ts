import { EmbeddedActionsParser, EOF, type IParserErrorMessageProvider, type IToken } from "chevrotain";
import { CompileError } from "../../ir/diagnostics.js";
import { LIMITS } from "../../ir/limits.js";
import { type Location, SourceFile } from "../../ir/location.js";
import { nestedTooDeeply, tokenize } from "./lexer.js";
import { FirstSets } from "./lookahead.js";
import * as T from "./tokens.js";

export type Rule<Result> = () => Result;

function describe({ tokenType, image }: IToken): string {
  if (tokenType === EOF) return "the end of the text";
  const spelledOut = image !== "" && tokenType !== T.Indent && tokenType !== T.StringLiteral;
  return spelledOut ? `'${image.slice(0, 40)}'` : (tokenType.LABEL ?? tokenType.name);
}

const MESSAGES: IParserErrorMessageProvider = {
  buildMismatchTokenMessage: ({ expected, actual }) => `expected ${expected.LABEL}, but found ${describe(actual)}`,
  buildNotAllInputParsedMessage: ({ firstRedundant }) => `did not expect ${describe(firstRedundant)} here`,
  buildNoViableAltMessage: ({ actual: [actual], customUserDescription }) =>
    `expected ${customUserDescription ?? "an expression"}, but found ${describe(actual)}`,
  buildEarlyExitMessage: ({ actual: [actual] }) => `did not expect ${describe(actual)} here`,
};

/**
 * What the grammar's rules share. Chevrotain first runs each rule once on placeholders to record it, so code that
 * looks into a result goes inside `ACTION`.
 */
export abstract class BaseParser extends EmbeddedActionsParser {
  protected source = new SourceFile("", "");
  private depth = 0;

  /** Validating the grammar is slow, and only a change to it can make that fail; so only the tests ask for it. */
  constructor({ validate }: { validate: boolean }) {
    const lookaheadStrategy = new FirstSets({ maxLookahead: 1 });
    super(T.VOCABULARY, { lookaheadStrategy, skipValidations: !validate, errorMessageProvider: MESSAGES });
  }

  protected parse<Result>(range: Location, mode: "lines" | "inline", rule: Rule<Result>): Result {
    this.source = range.source;
    this.depth = 0;
    this.input = tokenize(range, mode);
    const result = rule.call(this);
    const [error] = this.errors;
    this.input = [];
    if (!error) return result;
    const at = error.token.tokenType === EOF ? { ...range, start: range.end } : this.locate(error.token);
    throw new CompileError(error.message, at);
  }

  protected rule<Result>(name: string, body: () => NoInfer<Result>): Rule<Result> {
    return this.RULE(name, body);
  }

  protected locate({ startOffset, image }: IToken): Location {
    return { source: this.source, start: startOffset, end: startOffset + image.length };
  }

  /** From `first` to the token consumed last. */
  protected from(first: IToken): Location {
    const last = this.LA(0);
    return { source: this.source, start: first.startOffset, end: last.startOffset + last.image.length };
  }

  /** Consumes a keyword or mark. Each use of the same one within a rule needs an index of its own. */
  protected expect(text: string, index = 0): IToken {
    return this.consume(index, T.token(text));
  }

  /** `rule` after a keyword or mark, if that comes next. */
  protected after<Result>(text: string, rule: Rule<Result>, index: number): Result | undefined {
    return this.option(index, () => {
      this.expect(text, index);
      return this.subrule(index, rule);
    });
  }

  /** One or more items, with a separator between them and perhaps after the last. */
  protected separated<Item>(item: Rule<Item>, separator = ","): { items: Item[]; separators: number } {
    const list = { items: [this.subrule(20, item)], separators: 0 };
    this.many(20, {
      GATE: () => list.separators < list.items.length,
      DEF: () => {
        this.expect(separator, 20);
        list.separators++;
        this.option(20, () => list.items.push(this.subrule(21, item)));
      },
    });
    return list;
  }

  /** Bounds recursion that no bracket or indentation shows. */
  protected nested<Result>(parse: () => Result): Result {
    if (++this.depth > LIMITS.nesting) throw nestedTooDeeply(this.locate(this.LA(1)));
    const result = parse();
    this.depth--;
    return result;
  }

  /** Python treats names that normalise alike as the same name. */
  protected nameOf({ image }: IToken): string {
    return image.normalize("NFKC");
  }
}
