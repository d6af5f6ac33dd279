import type { ImportedFile, ImportResolver } from "../frontend/index.js";
import { readSource } from "../frontend/syntax/source.js";
import { hashText } from "../ir/hash.js";
import type { SourceFile } from "../ir/index.js";

/** One question to the resolver, and its answer. */
export interface Import {
  readonly path: string;
  readonly importer: string;
  readonly file: ImportedFile | undefined;
}

/** An `Import` as it is stored, with a hash for its answer. */
export type ImportStamp = readonly [path: string, importer: string, answer: string];

/** All that a front end has read of the outside: whatever it has worked out follows from these texts alone. */
export class Sources {
  private readonly asked = new Map<string, Import>();

  constructor(
    readonly root: SourceFile,
    /** The root has the name of a file, from which it can be read again. */
    readonly isFile: boolean,
    private readonly resolver?: ImportResolver,
  ) {}

  /** Asks once, so that a file which changes meanwhile is still seen in one state. */
  readonly resolve: ImportResolver = (path, importer) => this.ask(path, importer).file;

  get imports(): Import[] {
    return [...this.asked.values()];
  }

  /** The root under its name, and each file under the path that it was imported by. */
  texts(): Record<string, string> {
    const found = this.imports.flatMap(({ path, file }) => (file ? [[path, textOf(file)]] : []));
    return Object.fromEntries([[this.root.name, this.root.text], ...found]);
  }

  stamps(): ImportStamp[] {
    return this.imports.map((each) => [each.path, each.importer, answerOf(each)]);
  }

  /** The questions that another reading of the same root asked get the same answers now. Nothing is parsed. */
  agreesWith(stamps: readonly ImportStamp[]): boolean {
    return stamps.every(([path, importer, answer]) => answerOf(this.ask(path, importer)) === answer);
  }

  private ask(path: string, importer: string): Import {
    const key = JSON.stringify([path, importer]);
    const known = this.asked.get(key);
    if (known) return known;
    const found = this.resolver?.(path, importer);
    const earlier = found && this.imports.find(({ file }) => file?.fileName === found.fileName)?.file;
    const file = earlier ?? found;
    this.asked.set(key, { path, importer, file });
    return { path, importer, file };
  }
}

function answerOf({ file }: Import): string {
  return file ? hashText(`${file.fileName}\n${textOf(file)}`) : "";
}

function textOf({ fileName, source }: ImportedFile): string {
  return readSource(fileName, source).text;
}
