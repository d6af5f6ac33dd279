import { stripVTControlCharacters } from "node:util";
import { Chalk, type ChalkInstance } from "chalk";
import { type Diagnostic, type Paint, renderDiagnostic } from "../ir/diagnostics.js";
import type { OutputFile } from "./files.js";

export interface OutputStream {
  write(data: string | Uint8Array, written?: (error: unknown) => void): unknown;
  readonly isTTY?: boolean;
  /** The bytes that a slow reader has yet to take. */
  readonly writableLength?: number;
}

/** What a command may use of its process. */
export interface Streams {
  readonly stdin: AsyncIterable<Uint8Array>;
  readonly stdout: OutputStream;
  readonly stderr: OutputStream;
  readonly env: Readonly<Record<string, string | undefined>>;
}

/** Results go to standard output; diagnostics and progress go to standard error. */
export class Terminal {
  /** Colours for standard output. */
  readonly style: ChalkInstance;
  /** What the command has asked to write so far. */
  readonly outputs: OutputFile[] = [];
  readonly #errorStyle: ChalkInstance;
  #showsProgress = false;

  constructor(readonly streams: Streams) {
    this.style = styleFor(streams.stdout, streams.env);
    this.#errorStyle = styleFor(streams.stderr, streams.env);
  }

  print(...lines: readonly string[]): void {
    this.streams.stdout.write(lines.map((line) => `${line}\n`).join(""));
  }

  printJson(value: unknown): void {
    this.print(JSON.stringify(value, undefined, 2));
  }

  report(diagnostic: Diagnostic): void {
    this.streams.stderr.write(`${renderDiagnostic(diagnostic, painter(this.#errorStyle))}\n`);
  }

  note(message: string): void {
    this.report({ severity: "note", message });
  }

  /** Rewrites one line on a terminal, and no text clears it. Elsewhere each step is a line of its own. */
  progress(text = ""): void {
    const { stderr } = this.streams;
    if (stderr.isTTY && (text || this.#showsProgress)) stderr.write(`\r\x1b[K${this.#errorStyle.dim(text)}`);
    else if (text) stderr.write(`${text}\n`);
    this.#showsProgress = text !== "";
  }

  async readInput(): Promise<Uint8Array> {
    const chunks: Uint8Array[] = [];
    for await (const chunk of this.streams.stdin) chunks.push(chunk);
    return Buffer.concat(chunks);
  }
}

function styleFor(stream: OutputStream, env: Streams["env"]): ChalkInstance {
  const wanted = env.FORCE_COLOR === undefined ? stream.isTTY && env.TERM !== "dumb" : env.FORCE_COLOR !== "0";
  return new Chalk({ level: wanted && !env.NO_COLOR ? 1 : 0 });
}

function painter(style: ChalkInstance): Paint {
  const styles = {
    error: style.bold.red,
    warning: style.bold.yellow,
    note: style.bold.cyan,
    help: style.bold.green,
    location: style.bold,
    gutter: style.dim,
  };
  return (text, role) => styles[role](text);
}

/** Lines up cells, which may be coloured. `alignment` has an `l` or an `r` for each column. */
export function table(rows: readonly (readonly string[])[], alignment: string): string[] {
  const widthOf = (cell = ""): number => stripVTControlCharacters(cell).length;
  const widths = Array.from(alignment, (_, column) => Math.max(0, ...rows.map((row) => widthOf(row[column]))));
  const pad = (cell: string, column: number): string => {
    const padding = " ".repeat(widths[column] - widthOf(cell));
    return alignment[column] === "r" ? padding + cell : cell + padding;
  };
  return rows.map((row) => `  ${row.map(pad).join("  ")}`.trimEnd());
}
