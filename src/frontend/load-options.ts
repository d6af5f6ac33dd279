// Part of the public types, so it imports nothing.

export interface ImportedFile {
  /** Shown in errors, and passed back as `importer`. One file must always get the same name. */
  readonly fileName: string;
  readonly source: string | Uint8Array;
}

/**
 * Finds a file for an `import`. `path` starts with `./` or `../` for a relative import, to be taken from the folder
 * of `importer`; any other, such as `fla/ops/utils/__init__.py`, is to be looked for on the search path.
 */
export type ImportResolver = (path: string, importer: string) => ImportedFile | undefined;

export interface LoadOptions {
  readonly fileName?: string;
  readonly resolveImport?: ImportResolver;
}
