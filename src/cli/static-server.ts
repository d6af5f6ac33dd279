import { readdirSync, readFileSync } from "node:fs";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { extname, join } from "node:path";

export interface StaticServer {
  readonly url: string;
  close(): Promise<void>;
}

interface StaticFile {
  readonly type: string;
  readonly body: Buffer;
}

const LOOPBACK = "127.0.0.1";
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost)(:\d+)?$/;

const CONTENT_TYPES: Readonly<Record<string, string>> = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".svg": "image/svg+xml",
  ".woff2": "font/woff2",
};

const HEADERS = {
  // These two make the page cross-origin isolated, without which a browser gives Wasm no threads.
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cross-Origin-Embedder-Policy": "require-corp",
  "X-Content-Type-Options": "nosniff",
  "Cache-Control": "no-cache",
};

/**
 * Serves the files of one folder to this machine alone; port 0 picks a free one. They are read once, up front, so
 * no part of a request ever becomes a path.
 */
export async function serveFolder(folder: string, port: number): Promise<StaticServer> {
  const files = readFiles(folder);
  const server = createServer((request, response) => respond(files, request, response));
  await new Promise<void>((resolve, reject) => server.once("error", reject).listen(port, LOOPBACK, resolve));
  return {
    url: `http://${LOOPBACK}:${(server.address() as AddressInfo).port}/`,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}

function readFiles(folder: string): Map<string, StaticFile> {
  const files = new Map<string, StaticFile>();
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const type = CONTENT_TYPES[extname(entry.name)];
    if (type && entry.isFile()) files.set(`/${entry.name}`, { type, body: readFileSync(join(folder, entry.name)) });
  }
  return files;
}

function respond(files: Map<string, StaticFile>, request: IncomingMessage, response: ServerResponse): void {
  const refuse = (status: number, reason: string): void => {
    response.writeHead(status, { ...HEADERS, "Content-Type": "text/plain" }).end(`${reason}\n`);
  };
  const [path] = (request.url ?? "").split("?");
  const file = files.get(path === "/" ? "/index.html" : path);
  // Another name in Host means that some site has pointed its own name at this machine.
  if (!LOOPBACK_HOST.test(request.headers.host ?? "")) refuse(403, "Open this page as localhost.");
  else if (request.method !== "GET" && request.method !== "HEAD") refuse(405, "Only GET and HEAD are served.");
  else if (!file) refuse(404, "No such file.");
  else response.writeHead(200, { ...HEADERS, "Content-Type": file.type }).end(file.body);
}
