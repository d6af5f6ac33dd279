import type { IToken } from "chevrotain";
import { CompileError } from "../../ir/diagnostics.js";
import { LIMITS } from "../../ir/limits.js";
import type { Location } from "../../ir/location.js";
import type { Argument, Clause, Expression, Parameter } from "./ast.js";
import { BaseParser, type Rule } from "./base-parser.js";
import { OperatorRun } from "./precedence.js";
import * as T from "./tokens.js";

/** Python's expressions. The grammar takes a little more than Python does wherever that keeps it LL(1). */
export abstract class ExpressionParser extends BaseParser {
  /** `a` or `a, *b`, as on either side of an assignment. */
  protected readonly expressions: Rule<Expression> = this.rule("expressions", () => this.tupleOf(this.item));

  /** What `for` assigns to. `in` must not be taken for an operator here. */
  protected readonly targets: Rule<Expression> = this.rule("targets", () => this.tupleOf(this.target));

  private readonly target: Rule<Expression> = this.rule("target", () => {
    const stars = this.OPTION(() => this.CONSUME(T.Stars));
    return this.starred(stars, this.SUBRULE(this.primary));
  });

  /** An item of a tuple, list, set or argument list. `as` stands here for `with`, `except` and `case`. */
  protected readonly item: Rule<Expression> = this.rule("item", () => {
    const first = this.LA(1);
    const stars = this.OPTION(() => this.CONSUME(T.Stars));
    const target = this.starred(stars, this.SUBRULE(this.expression));
    const value = this.after(":=", this.expression, 1);
    if (this.after("as", this.primary, 2)) return { kind: "unsupported", ...this.from(first), what: "'as'" };
    return value ? { kind: "walrus", ...this.from(first), target, value } : target;
  });

  protected readonly expression: Rule<Expression> = this.rule("expression", () =>
    this.nested(() =>
      this.OR([
        { ALT: () => this.SUBRULE(this.conditional) },
        { ALT: () => this.SUBRULE(this.lambda) },
        { ALT: () => this.SUBRULE(this.yield) },
      ]),
    ),
  );

  private readonly conditional: Rule<Expression> = this.rule("conditional", () => {
    const first = this.LA(1);
    const ifTrue = this.SUBRULE(this.operation);
    const whole = this.OPTION((): Expression => {
      this.expect("if");
      const test = this.SUBRULE1(this.operation);
      this.expect("else");
      const ifFalse = this.SUBRULE(this.expression);
      return { kind: "conditional", ...this.from(first), test, ifTrue, ifFalse };
    });
    return whole ?? ifTrue;
  });

  private readonly lambda: Rule<Expression> = this.rule("lambda", () => {
    const first = this.expect("lambda");
    const parameters = this.OPTION(() => this.parameterList(this.lambdaParameter)) ?? [];
    this.expect(":");
    const body = this.SUBRULE(this.expression);
    return { kind: "lambda", ...this.from(first), parameters, body };
  });

  private readonly yield: Rule<Expression> = this.rule("yield", () => {
    const first = this.expect("yield");
    const from = this.OPTION(() => this.expect("from"));
    const value = this.OPTION1(() => this.SUBRULE(this.expressions));
    return { kind: "yield", ...this.from(first), value, delegates: from !== undefined };
  });

  protected readonly operation: Rule<Expression> = this.rule("operation", () => {
    const run = new OperatorRun();
    const operand = (index: number): void => {
      this.many(index, () => run.prefix(this.consume(index, T.Prefix)));
      run.operand(this.subrule(index, this.primary));
    };
    operand(1);
    this.MANY(() => {
      const operator = this.CONSUME(T.Infix);
      this.ACTION(() => run.infix(operator));
      operand(2);
    });
    return this.ACTION(() => run.finish());
  });

  private readonly primary: Rule<Expression> = this.rule("primary", () => {
    const first = this.LA(1);
    let object = this.SUBRULE(this.atom);
    const attribute = (): Expression => {
      this.expect(".");
      const name = this.nameOf(this.CONSUME(T.Name));
      return { kind: "attribute", ...this.from(first), object, name };
    };
    const call = (): Expression => {
      const args = this.SUBRULE(this.arguments);
      return { kind: "call", ...this.from(first), callee: object, args };
    };
    const subscript = (): Expression => {
      this.expect("[");
      const index = this.tupleOf(this.index);
      this.expect("]");
      return { kind: "subscript", ...this.from(first), object, index };
    };
    this.MANY(() => {
      object = this.OR([{ ALT: attribute }, { ALT: call }, { ALT: subscript }]);
    });
    return object;
  });

  protected readonly arguments: Rule<Argument[]> = this.rule("arguments", () => {
    this.expect("(");
    const args = this.OPTION(() => this.separated(this.argument).items);
    this.expect(")");
    return args ?? [];
  });

  private readonly argument: Rule<Argument> = this.rule("argument", () => {
    const item = this.SUBRULE(this.element);
    const value = this.after("=", this.item, 1);
    return this.ACTION(() => {
      if (!value) return { value: item };
      if (item.kind !== "name") throw new CompileError("expected a name before '='", item, "to compare, write '=='");
      return { name: item.name, value };
    });
  });

  private readonly index: Rule<Expression> = this.rule("index", () => {
    const first = this.LA(1);
    const slice = (lower: Expression | undefined, index: number): Expression => {
      this.expect(":", index);
      const upper = this.option(index, () => this.subrule(index, this.expression));
      const step = this.option(index + 1, () => {
        this.expect(":", index + 1);
        return this.option(index + 2, () => this.subrule(index + 1, this.expression));
      });
      return { kind: "slice", ...this.from(first), lower, upper, step };
    };
    const startingWithItem = (): Expression => {
      const item = this.SUBRULE(this.item);
      return this.OPTION(() => slice(item, 4)) ?? item;
    };
    return this.OR([{ ALT: startingWithItem }, { ALT: () => slice(undefined, 1) }]);
  });

  private readonly atom: Rule<Expression> = this.rule("atom", () => {
    const first = this.LA(1);
    const strings = (): Expression => {
      const pieces: Location[] = [];
      this.AT_LEAST_ONE(() => pieces.push(this.locate(this.CONSUME(T.StringLiteral))));
      return { kind: "string", ...this.from(first), pieces };
    };
    return this.OR<Expression>([
      { ALT: () => ({ kind: "name", ...this.locate(first), name: this.nameOf(this.CONSUME(T.Name)) }) },
      { ALT: () => this.number(this.CONSUME(T.NumberLiteral)) },
      { ALT: () => this.singleton(this.CONSUME(T.Singleton)) },
      { ALT: strings },
      { ALT: () => this.SUBRULE(this.parenthesized) },
      { ALT: () => this.SUBRULE(this.list) },
      { ALT: () => this.SUBRULE(this.braced) },
    ]);
  });

  private readonly parenthesized: Rule<Expression> = this.rule("parenthesized", () => {
    const first = this.expect("(");
    const inner = this.OPTION(() => this.tupleOf(this.element));
    this.expect(")");
    return { ...(inner ?? { kind: "tuple", items: [] }), ...this.from(first) };
  });

  private readonly list: Rule<Expression> = this.rule("list", () => {
    const first = this.expect("[");
    const items = this.OPTION(() => this.separated(this.element).items) ?? [];
    this.expect("]");
    return this.ACTION(() => display("list", items, this.from(first)));
  });

  private readonly braced: Rule<Expression> = this.rule("braced", () => {
    const first = this.expect("{");
    const items = this.OPTION(() => this.separated(this.entry).items) ?? [];
    this.expect("}");
    return this.ACTION(() => display(items.every(isDictEntry) ? "dict" : "set", items, this.from(first)));
  });

  private readonly element: Rule<Expression> = this.rule("element", () =>
    this.withClauses(this.LA(1), this.SUBRULE(this.item)),
  );

  private readonly entry: Rule<Expression> = this.rule("entry", () => {
    const first = this.LA(1);
    const key = this.SUBRULE(this.item);
    const value = this.after(":", this.item, 1);
    return this.withClauses(first, value ? { kind: "pair", ...this.from(first), key, value } : key);
  });

  private readonly clause: Rule<Clause> = this.rule("clause", () => {
    this.OPTION(() => this.expect("async"));
    this.expect("for");
    const target = this.SUBRULE(this.targets);
    this.expect("in");
    const iterable = this.SUBRULE(this.operation);
    const conditions: Expression[] = [];
    this.MANY(() => {
      this.expect("if");
      conditions.push(this.SUBRULE1(this.operation));
    });
    return { target, iterable, conditions };
  });

  private readonly lambdaParameter: Rule<Parameter> = this.rule("lambdaParameter", () => this.parameterWith());

  protected parameterList(parameter: Rule<Parameter>): Parameter[] {
    return this.separated(parameter).items.filter(({ name, stars }) => name !== "" || stars !== 0);
  }

  /** The marker `/` comes out as a parameter with no name and no stars. */
  protected parameterWith(annotations?: Rule<Expression>): Parameter {
    const first = this.LA(1);
    const variadic = (): IToken | undefined => {
      this.CONSUME(T.Stars);
      return this.OPTION(() => this.CONSUME1(T.Name));
    };
    const name = this.OR({
      ERR_MSG: "a parameter",
      DEF: [{ ALT: () => this.CONSUME(T.Name) }, { ALT: variadic }, { ALT: () => void this.expect("/") }],
    });
    return {
      ...this.from(first),
      name: name?.image ? this.nameOf(name) : "",
      stars: first.image === "**" ? 2 : first.image === "*" ? 1 : 0,
      annotation: annotations && this.after(":", annotations, 1),
      default: this.after("=", this.expression, 2),
    };
  }

  private withClauses(first: IToken, item: Expression): Expression {
    const clauses: Clause[] = [];
    this.MANY(() => clauses.push(this.SUBRULE(this.clause)));
    return clauses.length === 0 ? item : { kind: "comprehension", ...this.from(first), into: "list", item, clauses };
  }

  private tupleOf(item: Rule<Expression>): Expression {
    const first = this.LA(1);
    const { items, separators } = this.separated(item);
    return separators === 0 ? items[0] : { kind: "tuple", ...this.from(first), items };
  }

  private starred(stars: IToken | undefined, value: Expression): Expression {
    return stars?.image ? { kind: "starred", ...this.from(stars), stars: stars.image === "*" ? 1 : 2, value } : value;
  }

  private singleton(token: IToken): Expression {
    if (token.image === "...") return { kind: "unsupported", ...this.locate(token), what: "'...'" };
    return { kind: "literal", ...this.locate(token), value: token.image === "None" ? null : token.image === "True" };
  }

  private number(token: IToken): Expression {
    return this.ACTION(() => numberLiteral(token.image.replaceAll("_", "").toLowerCase(), this.locate(token)));
  }
}

function numberLiteral(digits: string, at: Location): Expression {
  if (digits.endsWith("j")) return { kind: "unsupported", ...at, what: "a complex number" };
  if (digits.length > LIMITS.integerBits / 4) return { kind: "unsupported", ...at, what: "a number this long" };
  if (/^(\d+|0x[\da-f]+|0o[0-7]+|0b[01]+)$/.test(digits)) return { kind: "literal", ...at, value: BigInt(digits) };
  if (Number.isNaN(Number(digits))) throw new CompileError("this is not a valid number", at);
  return { kind: "literal", ...at, value: Number(digits) };
}

function isDictEntry(item: Expression): boolean {
  const entry = item.kind === "comprehension" ? item.item : item;
  return entry.kind === "pair" || (entry.kind === "starred" && entry.stars === 2);
}

function display(kind: "list" | "set" | "dict", items: Expression[], at: Location): Expression {
  const [only] = items;
  const isComprehension = items.length === 1 && only.kind === "comprehension" && only.start === only.item.start;
  return isComprehension ? { ...only, ...at, into: kind } : { kind, ...at, items };
}
