/** Finds the jit functions of a file: at module level, under `if` and `try`, and inside classes and host functions. */
import { CompileError, suggestName } from "../../ir/diagnostics.js";
import type { LoadOptions } from "../api.js";
import { JitFunction } from "../lower/jit-function.js";
import { ArrayJit } from "../numpy/decorator.js";
import { ARRAY_LIBRARIES } from "../numpy/library.js";
import { type Scope, Variables } from "../python/frame.js";
import { LazyScope } from "../python/lazy-scope.js";
import { Importer, type PythonFile } from "../python/modules.js";
import { Unknown } from "../python/values.js";
import { type Block, namesBoundBy, type Statement, statementsIn, textOf } from "../syntax/ast.js";
import { ArrayFunction } from "./array-function.js";
import { hostFrame } from "./constants.js";
import { PythonKernel } from "./kernel.js";
import { readImports } from "./read-imports.js";
import { referencesOf } from "./references.js";
import { orUndefined } from "./request.js";

export function loadProgram(
  source: string | Uint8Array,
  { fileName = "kernel.tk", resolveImport }: LoadOptions = {},
): PythonProgram {
  return new PythonProgram(new Importer(ARRAY_LIBRARIES, resolveImport).open(fileName, source));
}

/** Only a helper does. */
function givesValue({ plain }: JitFunction): boolean {
  return statementsIn(plain.node.body).some((statement) => statement.kind === "return" && statement.value);
}

/** A function with decorators, or the result of a call such as `triton.jit(f)`. */
function mayDefineKernel(statement: Statement): boolean {
  if (statement.kind === "def") return statement.decorators.length > 0;
  return statement.kind === "assign" && statement.value.kind === "call" && /\bjit\b/.test(textOf(statement.value));
}

type Found = PythonKernel | ArrayFunction;

class PythonProgram {
  readonly kernels: readonly Found[];
  private called: Set<unknown> | undefined;

  constructor(private readonly file: PythonFile) {
    const byName = new Map<string, Found>();
    const scopes = [{ block: file.statements, scope: file.scope }];
    for (const { block, scope } of scopes) {
      const statements = statementsIn(block);
      for (const name of new Set(statements.filter(mayDefineKernel).flatMap(namesBoundBy))) {
        const found = byName.has(name) ? undefined : orUndefined(() => scope.own(name, hostFrame(scope, file)));
        if (found instanceof JitFunction) byName.set(name, new PythonKernel(name, found, () => this.isCalled(found)));
        if (found instanceof ArrayJit) byName.set(name, new ArrayFunction(name, found, () => this.isCalled(found)));
      }
      for (const statement of statements) {
        const mayHoldKernel =
          (statement.kind === "def" || statement.kind === "class") && textOf(statement).includes("jit");
        if (mayHoldKernel) scopes.push(this.enter(statement, scope));
      }
    }
    this.kernels = [...byName.values()].sort((a, b) => a.location.start - b.location.start);
  }

  kernel(name?: string): Found {
    const roots =
      name === undefined ? this.kernels.filter((kernel) => this.kernels.length === 1 || !kernel.isHelper) : [];
    const found = roots.length === 1 ? roots[0] : this.kernels.find((kernel) => kernel.name === name);
    if (found) return found;
    const imported = name === undefined ? undefined : this.imported(name);
    if (imported) return imported;
    const { source } = this.file;
    const start = { source, start: 0, end: 0 };
    if (this.kernels.length === 0)
      throw new CompileError("the file has no kernel", start, "a kernel is a function under @triton.jit or @tilec.jit");
    const names = (roots.length > 0 ? roots : this.kernels).map((kernel) => kernel.name);
    if (name === undefined) {
      throw new CompileError(
        `the file has several kernels: ${names.join(", ")}`,
        (roots[0] ?? this.kernels[0]).location,
        "choose one with --kernel NAME",
      );
    }
    throw new CompileError(
      `the file has no kernel '${name}'`,
      start,
      suggestName(name, names) ?? `it has ${names.join(", ")}`,
    );
  }

  reexports(): string[] {
    const names = new Set(orUndefined(() => this.file.importedNames()));
    for (const { name } of this.kernels) names.delete(name);
    const imported = [...names].flatMap((name) => this.imported(name) ?? []);
    const called = calleesOf([...this.kernels, ...imported]);
    return imported.filter(({ jit, isHelper }) => !isHelper && !called.has(jit.plain.node)).map(({ name }) => name);
  }

  readImports(name: string): void {
    readImports(this.kernel(name).jit);
  }

  private imported(name: string): Found | undefined {
    const { file } = this;
    const found = orUndefined(() => file.scope.own(name, hostFrame(file.scope, file)));
    if (found instanceof ArrayJit) return new ArrayFunction(name, found, () => false);
    if (!(found instanceof JitFunction) || found.plain.origin.isLibrary) return undefined;
    return new PythonKernel(name, found, () => givesValue(found));
  }

  private enter(statement: Statement & { readonly body: Block }, outer: Scope): { block: Block; scope: LazyScope } {
    const parameters = new Variables(outer);
    for (const { name } of statement.kind === "def" ? statement.parameters : []) {
      parameters.own.set(name, new Unknown("it is an argument of a host function"));
    }
    const closure: Scope = { lookup: (name, frame) => parameters.lookup(name, frame), names: () => parameters.names() };
    return { block: statement.body, scope: new LazyScope(statement.body, closure, this.file) };
  }

  private isCalled({ plain }: JitFunction | ArrayJit): boolean {
    this.called ??= calleesOf(this.kernels);
    return this.called.has(plain.node);
  }
}

/** The definitions of the other jit functions that these refer to. */
function calleesOf(callers: readonly Found[]): Set<unknown> {
  return new Set(
    callers.flatMap((caller) => {
      const callees = [...referencesOf(caller.jit.plain).values()].flatMap((value) =>
        value instanceof JitFunction || value instanceof ArrayJit ? [value.plain.node] : [],
      );
      return callees.filter((node) => node !== caller.jit.plain.node);
    }),
  );
}
