import type { IToken } from "chevrotain";
import type { Location } from "../../ir/location.js";
import type { BinaryOperator, Block, Expression, ImportedName, Parameter, Statement } from "./ast.js";
import type { Rule } from "./base-parser.js";
import { ExpressionParser } from "./expression-parser.js";
import * as T from "./tokens.js";

/** Python's statements. What only host code can contain is parsed, and kept as no more than its kind. */
export class PythonParser extends ExpressionParser {
  private readonly statements: Rule<Statement[]> = this.rule("statements", () => {
    const lines: Statement[][] = [];
    this.MANY(() =>
      this.OR([
        { ALT: () => lines.push(this.SUBRULE(this.line)) },
        { ALT: () => lines.push([this.SUBRULE(this.compound)]) },
      ]),
    );
    return lines.flat();
  });

  private readonly block: Rule<Block> = this.rule("block", () => {
    this.expect(":");
    const indented = (): Block => {
      this.CONSUME(T.Newline);
      this.CONSUME(T.Indent);
      const statements = this.SUBRULE(this.statements);
      this.OR1({ ERR_MSG: "a statement", DEF: [{ ALT: () => this.CONSUME(T.Dedent) }] });
      return statements;
    };
    return this.OR({ ERR_MSG: "a block", DEF: [{ ALT: indented }, { ALT: () => this.SUBRULE(this.line) }] });
  });

  private readonly line: Rule<Statement[]> = this.rule("line", () => {
    const { items } = this.separated(this.simple, ";");
    this.CONSUME(T.Newline);
    return items;
  });

  private readonly simple: Rule<Statement> = this.rule("simple", () => {
    const first = this.LA(1);
    const returns = (): Statement => {
      this.expect("return");
      const value = this.OPTION(() => this.SUBRULE(this.expressions));
      return { kind: "return", ...this.from(first), value };
    };
    const asserts = (): Statement => {
      this.expect("assert");
      const test = this.SUBRULE(this.expression);
      const message = this.after(",", this.expression, 1);
      return { kind: "assert", ...this.from(first), test, message };
    };
    const raises = (): Statement => {
      this.expect("raise");
      this.OPTION2(() => this.SUBRULE2(this.expression));
      this.after("from", this.expression, 3);
      return { kind: "raise", ...this.from(first) };
    };
    const globals = (): Statement => {
      this.expect("global");
      const names = this.SUBRULE(this.targets);
      return { kind: "global", ...this.from(first), names };
    };
    const hostOnly = (): Statement => {
      const keywords = [T.token("del"), T.token("nonlocal"), T.TypeAlias];
      this.OR1(keywords.map((keyword) => ({ ALT: () => this.CONSUME(keyword) })));
      const rest = this.SUBRULE(this.assignment);
      if (first.image === "del" && rest.kind === "expression")
        return { kind: "del", ...this.from(first), target: rest.value };
      return { kind: "unsupported", ...this.from(first), what: `'${first.image}'` };
    };
    return this.OR<Statement>([
      { ALT: () => this.SUBRULE1(this.assignment) },
      { ALT: () => this.SUBRULE(this.imports) },
      { ALT: () => this.SUBRULE(this.importsFrom) },
      { ALT: () => ({ kind: "pass", ...this.from(this.expect("pass")) }) },
      { ALT: () => ({ kind: "break", ...this.from(this.expect("break")) }) },
      { ALT: () => ({ kind: "continue", ...this.from(this.expect("continue")) }) },
      { ALT: returns },
      { ALT: asserts },
      { ALT: raises },
      { ALT: globals },
      { ALT: hostOnly },
    ]);
  });

  /** An assignment of any form, or an expression alone. `a += b` becomes `a = a + b`, as in Triton. */
  private readonly assignment: Rule<Statement> = this.rule("assignment", () => {
    const first = this.LA(1);
    const left = this.SUBRULE(this.expressions);
    const augmented = this.OPTION((): Statement => {
      const operator = this.CONSUME(T.Augmented).image.slice(0, -1) as BinaryOperator;
      const right = this.SUBRULE1(this.expressions);
      const at = this.from(first);
      return { kind: "assign", ...at, targets: [left], value: { kind: "binary", ...at, operator, left, right } };
    });
    const annotation = this.after(":", this.expression, 1);
    const targets: Expression[] = [];
    let value = left;
    this.MANY(() => {
      this.expect("=");
      targets.push(value);
      value = this.SUBRULE2(this.expressions);
    });
    const at = this.from(first);
    if (targets.length > 0) return { kind: "assign", ...at, targets, value, annotation };
    return (
      augmented ??
      (annotation ? { kind: "declare", ...at, target: left, annotation } : { kind: "expression", ...at, value })
    );
  });

  private readonly imports: Rule<Statement> = this.rule("imports", () => {
    const first = this.expect("import");
    const names = this.SUBRULE(this.importedNames);
    return { kind: "import", ...this.from(first), names };
  });

  private readonly importsFrom: Rule<Statement> = this.rule("importsFrom", () => {
    const first = this.expect("from");
    let module = "";
    this.AT_LEAST_ONE(() => {
      const parts = [T.Name, T.token("."), T.token("...")];
      module += this.OR(parts.map((part) => ({ ALT: () => this.CONSUME(part) }))).image;
    });
    this.expect("import");
    const inParentheses = (): ImportedName[] => {
      this.expect("(");
      const inner = this.SUBRULE1(this.importedNames);
      this.expect(")");
      return inner;
    };
    const everything = (): ImportedName[] => [{ name: this.expect("*").image }];
    const names = this.OR1({
      ERR_MSG: "the names to import",
      DEF: [{ ALT: () => this.SUBRULE(this.importedNames) }, { ALT: inParentheses }, { ALT: everything }],
    });
    return { kind: "from", ...this.from(first), module, names };
  });

  private readonly importedNames: Rule<ImportedName[]> = this.rule(
    "importedNames",
    () => this.separated(this.importedName).items,
  );

  private readonly importedName: Rule<ImportedName> = this.rule("importedName", () => {
    const parts: string[] = [];
    this.AT_LEAST_ONE_SEP({ SEP: T.token("."), DEF: () => parts.push(this.nameOf(this.CONSUME(T.Name))) });
    const alias = this.OPTION(() => {
      this.expect("as");
      return this.nameOf(this.CONSUME1(T.Name));
    });
    return { name: parts.join("."), alias };
  });

  private readonly compound: Rule<Statement> = this.rule("compound", () => {
    const decorators: Expression[] = [];
    this.MANY(() => {
      this.expect("@");
      decorators.push(this.SUBRULE(this.item));
      this.CONSUME(T.Newline);
    });
    this.OPTION(() => this.expect("async"));
    const rules = [this.def, this.class, this.if, this.for, this.while, this.with, this.try, this.match];
    const statement = this.OR({
      ERR_MSG: "a definition",
      DEF: rules.map((rule) => ({ ALT: () => this.SUBRULE(rule) })),
    });
    return decorators.length > 0 && "decorators" in statement ? { ...statement, decorators } : statement;
  });

  private readonly def: Rule<Statement> = this.rule("def", () => {
    const first = this.expect("def");
    const name = this.definedName();
    this.expect("(");
    const parameters = this.OPTION(() => this.SUBRULE(this.parameters)) ?? [];
    this.expect(")");
    this.after("->", this.expression, 1);
    const body = this.SUBRULE(this.block);
    return { kind: "def", ...this.from(first), ...name, decorators: [], parameters, body };
  });

  private readonly class: Rule<Statement> = this.rule("class", () => {
    const first = this.expect("class");
    const name = this.definedName();
    const bases = this.OPTION(() => this.SUBRULE(this.arguments)) ?? [];
    const body = this.SUBRULE(this.block);
    return { kind: "class", ...this.from(first), ...name, decorators: [], bases, body };
  });

  private readonly parameters: Rule<Parameter[]> = this.rule("parameters", () => this.parameterList(this.parameter));
  private readonly parameter: Rule<Parameter> = this.rule("parameter", () => this.parameterWith(this.item));

  private readonly if: Rule<Statement> = this.rule("if", () => {
    const arms: { first: IToken; test: Expression; body: Block }[] = [];
    const arm = (keyword: string, index: number): void => {
      const first = this.expect(keyword);
      arms.push({ first, test: this.subrule(index, this.item), body: this.subrule(index, this.block) });
    };
    arm("if", 1);
    this.MANY(() => arm("elif", 2));
    let orElse = this.after("else", this.block, 3) ?? [];
    for (const { first, test, body } of arms.reverse())
      orElse = [{ kind: "if", ...this.from(first), test, body, orElse }];
    return orElse[0];
  });

  private readonly for: Rule<Statement> = this.rule("for", () => {
    const first = this.expect("for");
    const target = this.SUBRULE(this.targets);
    this.expect("in");
    const iterable = this.SUBRULE(this.expressions);
    const body = this.SUBRULE(this.block);
    const orElse = this.after("else", this.block, 1) ?? [];
    return { kind: "for", ...this.from(first), target, iterable, body, orElse };
  });

  private readonly while: Rule<Statement> = this.rule("while", () => {
    const first = this.expect("while");
    const test = this.SUBRULE(this.item);
    const body = this.SUBRULE(this.block);
    const orElse = this.after("else", this.block, 1) ?? [];
    return { kind: "while", ...this.from(first), test, body, orElse };
  });

  private readonly with: Rule<Statement> = this.rule("with", () => {
    const first = this.expect("with");
    this.SUBRULE(this.expressions);
    const body = this.SUBRULE(this.block);
    return { kind: "with", ...this.from(first), body };
  });

  private readonly try: Rule<Statement> = this.rule("try", () => {
    const first = this.expect("try");
    const body = this.SUBRULE(this.block);
    const handlers: Block[] = [];
    this.MANY(() => {
      this.expect("except");
      this.OPTION(() => this.SUBRULE(this.expressions));
      handlers.push(this.SUBRULE1(this.block));
    });
    const orElse = this.after("else", this.block, 2) ?? [];
    const cleanup = this.after("finally", this.block, 3) ?? [];
    return { kind: "try", ...this.from(first), body, handlers, orElse, cleanup };
  });

  private readonly match: Rule<Statement> = this.rule("match", () => {
    const first = this.CONSUME(T.Match);
    this.SUBRULE(this.expressions);
    this.expect(":");
    this.CONSUME(T.Newline);
    this.CONSUME(T.Indent);
    const cases: Block[] = [];
    this.AT_LEAST_ONE(() => {
      this.CONSUME(T.Case);
      this.separated(this.pattern);
      this.after("if", this.item, 1);
      cases.push(this.SUBRULE(this.block));
    });
    this.CONSUME(T.Dedent);
    return { kind: "match", ...this.from(first), cases };
  });

  /** A pattern reads as an expression, except that `if` after it starts the guard. */
  private readonly pattern: Rule<void> = this.rule("pattern", () => {
    this.OPTION(() => this.CONSUME(T.Stars));
    this.SUBRULE(this.operation);
    this.after("as", this.operation, 1);
  });

  constructor(options: { validate: boolean }) {
    super(options);
    this.performSelfAnalysis();
  }

  parseStatements(range: Location): Block {
    return this.parse(range, "lines", this.statements);
  }

  parseExpression(range: Location): Expression {
    return this.parse(range, "inline", this.expressions);
  }

  /** The name in a `def` or `class`, and any type parameters after it. */
  private definedName(): { name: string; nameAt: Location } {
    const name = this.CONSUME(T.Name);
    this.OPTION9(() => {
      this.expect("[");
      this.SUBRULE9(this.parameters);
      this.expect("]");
    });
    return { name: this.nameOf(name), nameAt: this.locate(name) };
  }
}

let shared: PythonParser | undefined;

function parser(): PythonParser {
  shared ??= new PythonParser({ validate: false });
  return shared;
}

export function parseStatements(range: Location): Block {
  return parser().parseStatements(range);
}

export function parseExpression(range: Location): Expression {
  return parser().parseExpression(range);
}
