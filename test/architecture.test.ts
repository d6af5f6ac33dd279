import { posix } from "node:path";
import { expect, test } from "vitest";
import { filesUnder, readProjectFile } from "./support/files.js";

const FOR_DRIVER = ["abi", "ir", "analysis", "frontend", "passes", "backends"];
const COMPILER = [...FOR_DRIVER, "driver"];
const LIBRARY = [...COMPILER, "runtime", "jit", "aot"];

/** What each part may import besides itself. A part names only those above it, so imports point one way. */
const MAY_IMPORT = {
  abi: [],
  ir: ["abi"],
  analysis: ["abi", "ir"],
  frontend: ["abi", "ir"],
  passes: ["abi", "ir", "analysis"],
  backends: ["abi", "ir"],
  runtime: ["abi"],
  driver: FOR_DRIVER,
  jit: [...COMPILER, "runtime"],
  aot: [...COMPILER, "runtime"],
  tools: [...COMPILER, "runtime", "jit"],
  "index.ts": [...LIBRARY, "tools"],
  node: [...LIBRARY, "tools", "index.js"],
  cli: [...LIBRARY, "tools", "node"],
  playground: [...LIBRARY, "tools", "examples"],
};

/** Folders that are alternatives to one another, and so share nothing directly. */
const RIVALS = [
  ["src/passes/cpu/", "src/passes/gpu/"],
  ["src/backends/wasm/", "src/backends/wgsl/", "src/backends/interp/"],
  ["src/runtime/wasm/", "src/runtime/webgpu/"],
];

const partOf = (path: string) => path.replace(/^src\//, "").split("/")[0];

const imports = [...filesUnder("src", ".ts"), ...filesUnder("playground", ".ts")].flatMap((file) =>
  Array.from(
    readProjectFile(file).matchAll(/(?:^(?:import|export|\}).* from |^import |\bimport\()"([^"]+)"/gm),
    ([, name]) => ({
      file,
      name: name.startsWith(".") ? posix.join(posix.dirname(file), name) : name,
      local: name.startsWith("."),
    }),
  ),
);

test("the scan sees the project's imports", () => {
  expect(imports).toContainEqual({ file: "src/ir/diagnostics.ts", name: "src/ir/location.js", local: true });
});

test("imports between folders point one way", () => {
  const allowed = (from, to) => from === to || MAY_IMPORT[from].includes(to);
  expect(imports.filter(({ file, name, local }) => local && !allowed(partOf(file), partOf(name)))).toEqual([]);
});

test.each(RIVALS)("%s imports nothing from its rivals", (...folders) => {
  const folderOf = (path) => folders.find((folder) => path.startsWith(folder));
  const crossing = imports.filter(
    ({ file, name }) => folderOf(file) && folderOf(name) && folderOf(file) !== folderOf(name),
  );
  expect(crossing).toEqual([]);
});

test("only the command line and the Node adapter import Node's modules", () => {
  const users = imports.filter(({ name }) => name.startsWith("node:")).map(({ file }) => partOf(file));
  expect([...new Set(users)].sort()).toEqual(["cli", "node"]);
});
