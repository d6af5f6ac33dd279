// The applications among the examples, as a user would build and open them.
import { cpSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { createServer, preview } from "vite";
import { onTestFinished } from "vitest";
import { projectPath, scratchFolder } from "./files.js";
import { outputOf } from "./programs.js";

/** A fresh copy of an example, with these files added. */
export function appFolder(example: string, files: Record<string, string> = {}, packages?: string): string {
  const folder = installedFolder(files, packages);
  cpSync(projectPath("examples", example), folder, {
    recursive: true,
    filter: (path) => !/[\\/](node_modules|dist|tilec-env\.d\.ts)$/.test(path),
  });
  return folder;
}

/** A folder with these files, and with tilec, Vite and all that `packages` holds installed. */
export function installedFolder(files: Record<string, string>, packages?: string): string {
  const folder = scratchFolder(files);
  mkdirSync(join(folder, "node_modules"));
  const install = (name, path) => symlinkSync(path, join(folder, "node_modules", name), "junction");
  install("tilec", projectPath());
  install("vite", projectPath("node_modules", "vite"));
  for (const name of packages ? readdirSync(packages) : [])
    if (!name.startsWith(".")) install(name, join(packages, name));
  return folder;
}

export function checkTypes(folder: string): void {
  outputOf(process.execPath, [projectPath("node_modules/typescript/bin/tsc")], folder);
}

export function buildApp(folder: string): string {
  return outputOf(process.execPath, [projectPath("node_modules/vite/bin/vite.js"), "build"], folder);
}

/** Serves what was built until the current test ends, and gives its address. */
export async function serveApp(folder: string): Promise<string> {
  const server = await preview({ root: folder, logLevel: "silent", preview: { host: "127.0.0.1", port: 0 } });
  onTestFinished(() => server.close());
  return server.resolvedUrls.local[0];
}

/** The same for the development server. */
export async function developApp(folder: string): Promise<string> {
  const server = await createServer({ root: folder, logLevel: "silent", server: { host: "127.0.0.1", port: 0 } });
  onTestFinished(() => server.close());
  return (await server.listen()).resolvedUrls.local[0];
}
