import { SourceFile } from "../../ir/location.js";
import { JitFunction } from "../lower/jit-function.js";
import type { Origin, Scope } from "../python/frame.js";
import { PyFunction } from "../python/functions.js";
import { entry, PyObject, type PyValue } from "../python/values.js";
import type { StatementOf } from "../syntax/ast.js";
import { parseStatements } from "../syntax/parser.js";

export interface LibraryContents {
  readonly members?: Readonly<Record<string, PyValue>>;
  /** Jit functions, written in Triton. Each is parsed when it is first used. */
  readonly prelude?: string;
  /** For any other name. */
  readonly fallback?: (name: string) => PyValue | undefined;
}

/** A module that is built into tilec. Its prelude sees its other names, and then those of `outer`. */
export class Library extends PyObject implements Scope {
  override readonly isModule = true;
  private readonly source: SourceFile;
  private readonly definitions = new Map<string, { start: number; end: number; parsed?: JitFunction }>();

  constructor(
    readonly name: string,
    private readonly contents: LibraryContents,
    private readonly outer: Origin & Scope,
  ) {
    super();
    this.source = new SourceFile(name, contents.prelude ?? "");
    const heads = [...this.source.text.matchAll(/^def (\w+)/gm)];
    for (const [i, head] of heads.entries()) {
      this.definitions.set(head[1], { start: head.index, end: heads[i + 1]?.index ?? this.source.text.length });
    }
  }

  get description(): string {
    return `the module ${this.name}`;
  }

  override attribute(name: string): PyValue | undefined {
    const own = this.own(name);
    return own === undefined ? this.contents.fallback?.(name) : own;
  }

  override attributeNames(): string[] {
    return [...Object.keys(this.contents.members ?? {}), ...this.definitions.keys()].filter((name) => name[0] !== "_");
  }

  lookup: Scope["lookup"] = (name, frame) => this.own(name) ?? this.outer.lookup(name, frame);

  names(): Iterable<string> {
    return this.attributeNames();
  }

  private own(name: string): PyValue | undefined {
    const definition = this.definitions.get(name);
    if (!definition) return entry(this.contents.members ?? {}, name);
    if (!definition.parsed) {
      const [node] = parseStatements({ source: this.source, start: definition.start, end: definition.end });
      definition.parsed = new JitFunction(new PyFunction(node as StatementOf<"def">, this, this.outer));
    }
    return definition.parsed;
  }
}
