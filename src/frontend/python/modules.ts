/** Modules: the user's files, found through a resolver, and the libraries that tilec has built in. */
import type { SourceFile } from "../../ir/location.js";
import type { ImportResolver } from "../api.js";
import { type Block, namesBoundBy, statementsIn } from "../syntax/ast.js";
import { parseStatements } from "../syntax/parser.js";
import { readSource } from "../syntax/source.js";
import type { Frame, Origin, Scope } from "./frame.js";
import { LazyScope } from "./lazy-scope.js";
import { PyObject, type PyValue, Unknown } from "./values.js";

export interface Libraries {
  /** The names that need no import. */
  readonly builtins: Scope;
  /** Undefined if the module is none of tilec's business, and should be looked for among the user's files. */
  module(name: string): PyValue | undefined;
}

/** The files that one program has read. */
export class Importer {
  private readonly files = new Map<string, PythonFile>();
  private readonly searches = new Map<string, PythonFile | undefined>();

  constructor(
    readonly libraries: Libraries,
    private readonly resolve?: ImportResolver,
  ) {}

  open(fileName: string, content: string | Uint8Array): PythonFile {
    const file = this.files.get(fileName) ?? new PythonFile(readSource(fileName, content), this);
    this.files.set(fileName, file);
    return file;
  }

  find(name: string, from: PythonFile): PythonFile | undefined {
    const key = `${name} ${from.source.name}`;
    if (!this.searches.has(key)) this.searches.set(key, this.search(name, from));
    return this.searches.get(key);
  }

  private search(name: string, from: PythonFile): PythonFile | undefined {
    if (/[^.\p{XID_Continue}]/u.test(name)) return undefined;
    const dotted = name.replace(/^\.+/, "");
    const level = name.length - dotted.length;
    const path = (level === 1 ? "./" : "../".repeat(Math.max(0, level - 1))) + dotted.replaceAll(".", "/");
    const paths = dotted ? [`${path}/__init__.py`, `${path}.py`, `${path}.tk`] : [`${path}__init__.py`];
    for (const candidate of paths) {
      const found = this.resolve?.(candidate, from.source.name);
      if (found) return this.open(found.fileName, found.source);
    }
    return undefined;
  }
}

export class PythonFile implements Origin {
  readonly isLibrary = false;
  readonly statements: Block;
  readonly scope: LazyScope;

  constructor(
    readonly source: SourceFile,
    private readonly importer: Importer,
  ) {
    this.statements = parseStatements({ source, start: 0, end: source.text.length });
    this.scope = new LazyScope(this.statements, importer.libraries.builtins, this);
  }

  import(name: string): PyValue {
    const library = this.importer.libraries.module(name);
    if (library !== undefined) return library;
    const file = this.importer.find(name, this);
    return file ? new FileModule(name, file, this) : new MissingModule(name, this);
  }

  /** The names that `from ... import` binds, those behind a `*` included. */
  importedNames(visited = new Set<PythonFile>()): string[] {
    visited.add(this);
    return statementsIn(this.statements).flatMap((statement) => {
      if (statement.kind !== "from") return [];
      if (statement.names[0].name !== "*") return namesBoundBy(statement);
      const file = this.importer.libraries.module(statement.module) ? null : this.importer.find(statement.module, this);
      return file && !visited.has(file) ? [...file.scope.ownNames(), ...file.importedNames(visited)] : [];
    });
  }
}

function submodule(parent: string, name: string): string {
  return parent.endsWith(".") ? parent + name : `${parent}.${name}`;
}

class FileModule extends PyObject {
  override readonly isModule = true;

  constructor(
    private readonly name: string,
    private readonly file: PythonFile,
    private readonly importedBy: Origin,
  ) {
    super();
  }

  get description(): string {
    return `the module '${this.name}'`;
  }

  override attribute(name: string, frame: Frame): PyValue | undefined {
    const value = this.file.scope.own(name, frame);
    if (value !== undefined) return value;
    const inner = this.importedBy.import(submodule(this.name, name));
    return inner instanceof MissingModule ? undefined : inner;
  }

  override attributeNames(): Iterable<string> {
    return this.file.scope.ownNames();
  }
}

/** It may yet be a folder with no `__init__.py`, so its attributes are looked for as modules. */
class MissingModule extends Unknown {
  override readonly isModule = true;

  constructor(
    private readonly name: string,
    private readonly importedBy: Origin,
    private readonly firstMissing = name,
  ) {
    super(`the module '${firstMissing}' cannot be found`, {
      kind: "find-module",
      text: "name the folder that holds it with -I DIR; in the library, give load() a resolveImport",
    });
  }

  override attribute(name: string): PyValue {
    const path = submodule(this.name, name);
    const inner = this.importedBy.import(path);
    return inner instanceof MissingModule ? new MissingModule(path, this.importedBy, this.firstMissing) : inner;
  }
}
