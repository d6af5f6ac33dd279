import { fileURLToPath } from "node:url";
import { CompileError } from "../../ir/diagnostics.js";
import { EXIT } from "../exit.js";
import { type StaticServer, serveFolder } from "../static-server.js";
import type { Terminal } from "../terminal.js";

export interface PlaygroundFlags {
  readonly port?: number;
}

const USUAL_PORT = 7113;
const ANY_FREE_PORT = 0;

const REASONS: Readonly<Record<string, string>> = { EADDRINUSE: "it is in use", EACCES: "permission denied" };

/** Returns once the server listens. The server then keeps the process alive. */
export async function playground({ port }: PlaygroundFlags, terminal: Terminal): Promise<number> {
  // This code is bundled into a folder beside dist/playground.
  const folder = fileURLToPath(new URL("../playground", import.meta.url));
  const { url } = await listen(folder, port ?? USUAL_PORT).catch((error) => {
    if (port !== undefined) throw error;
    return listen(folder, ANY_FREE_PORT);
  });
  terminal.print(`The playground is at ${terminal.style.cyan(url)}`, terminal.style.dim("Press Ctrl+C to stop."));
  return EXIT.success;
}

function listen(folder: string, port: number): Promise<StaticServer> {
  return serveFolder(folder, port).catch((error: NodeJS.ErrnoException) => {
    const reason = REASONS[error.code ?? ""];
    if (!reason) throw error;
    throw new CompileError(`cannot listen on port ${port}: ${reason}`, undefined, "name another, or --port 0 for any");
  });
}
