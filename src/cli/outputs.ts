// A command's outputs are written together when it has ended: all of them, or none.
import * as fs from "node:fs";
import { basename, dirname, join, resolve, sep } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { CompileError } from "../ir/diagnostics.js";
import { attempt, type OutputFile, refusal, STANDARD_STREAM } from "./files.js";
import type { OutputStream, Terminal } from "./terminal.js";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Each file is written beside its place. Streams follow, since they cannot be undone, and only then are files moved. */
export async function commitOutputs({ outputs, streams }: Terminal): Promise<void> {
  const files = outputs.filter(({ path }) => attempt("write", path, () => isReplaceable(path)));
  const changes = new Changes();
  const stopGuarding = files.length > 0 ? undoOnSignal(changes) : undefined;
  try {
    const moves: [string, () => void][] = [];
    for (const file of files) {
      moves.push([file.path, attempt("write", file.path, () => changes.stage(file))]);
      await nextTurn();
    }
    for (const output of outputs) if (!files.includes(output)) await writeStream(output, streams.stdout);
    // A signal, or the failure of standard output, is heard only when the event loop turns.
    await nextTurn();
    for (const [path, move] of moves) attempt("write", path, move);
    changes.keep();
  } finally {
    changes.undo();
    stopGuarding?.();
  }
}

/** A device or a pipe, such as /dev/null, is written to and never replaced. */
function isReplaceable(path: string): boolean {
  if (path === STANDARD_STREAM) return false;
  const existing = fs.statSync(path, { throwIfNoEntry: false });
  if (existing?.isDirectory() || path.endsWith("/") || path.endsWith(sep)) {
    throw new CompileError(`cannot write ${path}: it is a folder`);
  }
  return !existing || existing.isFile();
}

async function writeStream({ path, content }: OutputFile, stdout: OutputStream): Promise<void> {
  if (path !== STANDARD_STREAM) {
    // A pipe with no reader blocks, and must not keep a signal waiting.
    return fs.promises.writeFile(path, content).catch((error) => {
      throw refusal("write", path, error);
    });
  }
  stdout.write(content);
  if (stdout.writableLength) await new Promise((written) => stdout.write("", written));
}

/** Gives the function that ends the watch. The process still dies of the signal, as its parent expects. */
function undoOnSignal(changes: Changes): () => void {
  const undo = (): void => changes.undo();
  const die = (signal: NodeJS.Signals): void => {
    undo();
    stop();
    process.kill(process.pid, signal);
  };
  const stop = (): void => {
    process.off("exit", undo);
    for (const signal of SIGNALS) process.off(signal, die);
  };
  process.on("exit", undo);
  for (const signal of SIGNALS) process.on(signal, die);
  return stop;
}

/** What has been done to the file system, and how to take it back. */
class Changes {
  private undoers: (() => void)[] = [];
  private readonly backups: string[] = [];
  private count = 0;

  /** Writes the file under a temporary name, and gives the function that moves it into place. */
  stage({ path, content }: OutputFile): () => void {
    const destination = followLinks(path);
    const existing = fs.statSync(destination, { throwIfNoEntry: false });
    if (existing) fs.accessSync(destination, fs.constants.W_OK);
    this.makeFolder(dirname(destination));
    const temporary = this.nameBeside(destination);
    fs.writeFileSync(temporary, content, { mode: existing?.mode });
    // A new file's mode passes through the umask.
    if (existing) fs.chmodSync(temporary, existing.mode);
    return () => {
      const backup = existing && this.backUp(destination);
      fs.renameSync(temporary, destination);
      this.undoers.push(() => (backup ? fs.renameSync(backup, destination) : fs.rmSync(destination)));
    };
  }

  keep(): void {
    this.undoers = [];
    for (const backup of this.backups) fs.rmSync(backup);
  }

  undo(): void {
    for (const undo of this.undoers.splice(0).reverse()) {
      try {
        undo();
      } catch {
        // What was never made or has been moved needs no undoing, and the first failure is the one to report.
      }
    }
  }

  private makeFolder(folder: string): void {
    if (fs.existsSync(folder)) return;
    this.makeFolder(dirname(folder));
    fs.mkdirSync(folder, { recursive: true });
    this.undoers.push(() => fs.rmdirSync(folder));
  }

  /** A second name costs nothing, but not every file system has them. */
  private backUp(path: string): string {
    const backup = this.nameBeside(path);
    try {
      fs.linkSync(path, backup);
    } catch {
      fs.copyFileSync(path, backup);
    }
    this.backups.push(backup);
    return backup;
  }

  private nameBeside(path: string): string {
    const name = join(dirname(path), `.${basename(path).slice(0, 48)}.${process.pid}-${this.count++}.tmp`);
    this.undoers.push(() => fs.rmSync(name));
    return name;
  }
}

/** A link stays a link, even to a file that is yet to be made. */
function followLinks(path: string): string {
  if (!fs.lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) return path;
  return followLinks(resolve(fs.realpathSync(dirname(path)), fs.readlinkSync(path)));
}
