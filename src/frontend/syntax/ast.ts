import { type Location, SourceFile } from "../../ir/location.js";

/** Every node is its own location. */
type Node<Kind extends string, Fields = unknown> = Location & { readonly kind: Kind } & Readonly<Fields>;

export type BinaryOperator = "+" | "-" | "*" | "/" | "//" | "%" | "**" | "@" | "<<" | ">>" | "&" | "|" | "^";
export type OrderOperator = "<" | "<=" | ">" | ">=" | "==" | "!=";
export type CompareOperator = OrderOperator | "in" | "not in" | "is" | "is not";
export type UnaryOperator = "+" | "-" | "~" | "not";

export type Expression =
  | Node<"name", { name: string }>
  | Node<"literal", { value: bigint | number | boolean | null }>
  /** Adjacent string literals. They are decoded only if evaluated, which most never are. */
  | Node<"string", { pieces: readonly Location[] }>
  | Node<"tuple" | "list" | "set", { items: readonly Expression[] }>
  /** Each item is a `pair`, or `starred` for `**other`. */
  | Node<"dict", { items: readonly Expression[] }>
  | Node<"pair", { key: Expression; value: Expression }>
  | Node<"comprehension", { into: "list" | "set" | "dict"; item: Expression; clauses: readonly Clause[] }>
  | Node<"starred", { stars: 1 | 2; value: Expression }>
  | Node<"attribute", { object: Expression; name: string }>
  | Node<"subscript", { object: Expression; index: Expression }>
  | Node<"slice", { lower?: Expression; upper?: Expression; step?: Expression }>
  | Node<"call", { callee: Expression; args: readonly Argument[] }>
  | Node<"unary", { operator: UnaryOperator; operand: Expression }>
  | Node<"binary", { operator: BinaryOperator; left: Expression; right: Expression }>
  | Node<"logical", { operator: "and" | "or"; operands: Expression[] }>
  | Node<"compare", { operators: CompareOperator[]; operands: Expression[] }>
  | Node<"conditional", { test: Expression; ifTrue: Expression; ifFalse: Expression }>
  | Node<"lambda", { parameters: readonly Parameter[]; body: Expression }>
  | Node<"walrus", { target: Expression; value: Expression }>
  | Node<"yield", { value?: Expression; delegates: boolean }>
  /** Valid Python that only host code has a use for. */
  | Node<"unsupported", { what: string }>;

export interface Argument {
  readonly name?: string;
  readonly value: Expression;
}

/** `for target in iterable if condition...` in a comprehension. */
export interface Clause {
  readonly target: Expression;
  readonly iterable: Expression;
  readonly conditions: readonly Expression[];
}

export interface Parameter extends Location {
  readonly name: string;
  /** `*args` has one star and `**kwargs` two. A lone `*` is a parameter with no name. */
  readonly stars: 0 | 1 | 2;
  readonly annotation?: Expression;
  readonly default?: Expression;
}

/** `a.b as c`, in either form of `import`. */
export interface ImportedName {
  readonly name: string;
  readonly alias?: string;
}

export type Block = readonly Statement[];

export type Statement =
  | Node<"expression", { value: Expression }>
  | Node<"assign", { targets: readonly Expression[]; value: Expression; annotation?: Expression }>
  /** `name: annotation`, with no value. */
  | Node<"declare", { target: Expression; annotation: Expression }>
  | Node<"return", { value?: Expression }>
  | Node<"assert", { test: Expression; message?: Expression }>
  | Node<"if", { test: Expression; body: Block; orElse: Block }>
  | Node<"for", { target: Expression; iterable: Expression; body: Block; orElse: Block }>
  | Node<"while", { test: Expression; body: Block; orElse: Block }>
  | Node<"with", { body: Block }>
  | Node<"try", { body: Block; handlers: readonly Block[]; orElse: Block; cleanup: Block }>
  | Node<"def", Definition & { parameters: readonly Parameter[] }>
  | Node<"class", Definition & { bases: readonly Argument[] }>
  | Node<"import", { names: readonly ImportedName[] }>
  /** `module` keeps its leading dots. `from m import *` has the one name `*`. */
  | Node<"from", { module: string; names: readonly ImportedName[] }>
  | Node<"match", { cases: readonly Block[] }>
  | Node<"del", { target: Expression }>
  | Node<"global", { names: Expression }>
  | Node<"pass" | "break" | "continue" | "raise">
  | Node<"unsupported", { what: string }>;

interface Definition {
  name: string;
  nameAt: Location;
  decorators: readonly Expression[];
  body: Block;
}

export type ExpressionOf<Kind extends Expression["kind"]> = Expression & { readonly kind: Kind };
export type StatementOf<Kind extends Statement["kind"]> = Statement & { readonly kind: Kind };

export function textOf({ source, start, end }: Location): string {
  return source.text.slice(start, end);
}

/** The blocks directly inside a statement that share its scope. */
function blocksOf(statement: Statement): readonly Block[] {
  switch (statement.kind) {
    case "if":
    case "for":
    case "while":
      return [statement.body, statement.orElse];
    case "with":
      return [statement.body];
    case "match":
      return statement.cases;
    case "try":
      return [statement.body, ...statement.handlers, statement.orElse, statement.cleanup];
    default:
      return [];
  }
}

/** The statements of a block and of the blocks within it, in source order. Nested definitions are not entered. */
export function statementsIn(block: Block): Statement[] {
  const found: Statement[] = [];
  const pending = block.toReversed();
  for (let statement = pending.pop(); statement; statement = pending.pop()) {
    found.push(statement);
    for (const inner of blocksOf(statement).flat().reverse()) pending.push(inner);
  }
  return found;
}

/** Every node under `root`, statements and expressions alike, in no particular order. */
export function nodesIn(root: Block | Statement | Expression): (Statement | Expression)[] {
  const found: (Statement | Expression)[] = [];
  const pending: object[] = [root];
  for (let node = pending.pop(); node; node = pending.pop()) {
    if ("kind" in node) found.push(node as Statement | Expression);
    for (const child of Object.values(node)) {
      if (typeof child === "object" && child !== null && !(child instanceof SourceFile)) pending.push(child);
    }
  }
  return found;
}

export function namesInTarget(target: Expression): string[] {
  if (target.kind === "name") return [target.name];
  if (target.kind === "starred") return namesInTarget(target.value);
  return target.kind === "tuple" || target.kind === "list" ? target.items.flatMap(namesInTarget) : [];
}

/** The names that a statement binds itself, not counting the statements within it. */
export function namesBoundBy(statement: Statement): string[] {
  switch (statement.kind) {
    case "assign":
      return statement.targets.flatMap(namesInTarget);
    case "for":
      return namesInTarget(statement.target);
    case "def":
    case "class":
      return [statement.name];
    case "import":
    case "from":
      return statement.names.map(({ name, alias }) => alias ?? name.split(".")[0]);
    default:
      return [];
  }
}
