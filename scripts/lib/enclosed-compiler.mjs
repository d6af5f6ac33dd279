// For browsers, the compiler is bundled into one function that refers to nothing outside itself. The page calls it, and
// its text is the script of the worker that compiles. So there is no second copy to download, and no file of a worker
// that each bundler would have to be taught to find.
import { relative, sep } from "node:path";
import { root } from "./process.mjs";

const COMPILER = /^src\/(ir|analysis|frontend|passes|backends|driver)\//;
const WORKER = "src/jit/web/compile-worker.ts";
const SCRIPT = "src/jit/web/compile-script.ts";
const ENCLOSURE = "enclosed-compiler";

/** A plugin for a build of src/index.ts. It turns each file of the compiler into a door to that function. */
export async function encloseCompiler(bundle) {
  const body = await bundleAsBody(bundle, [...(await doorsOf(bundle)), WORKER]);
  const modules = new Function(body)();
  const enclosure = `export function compiler() {${body}}\nexport const modules = compiler();`;
  const script = `import { compiler } from "${ENCLOSURE}";
    export const compileScript = () => "(" + compiler + ${JSON.stringify(`)()["${WORKER}"].serve()`)};`;
  const door = (file) => `import { modules } from "${ENCLOSURE}";
    export const { ${Object.keys(modules[file])} } = modules["${file}"];`;
  return {
    name: ENCLOSURE,
    setup(build) {
      build.onResolve({ filter: new RegExp(`^${ENCLOSURE}$`) }, ({ path }) => ({ path, namespace: ENCLOSURE }));
      build.onLoad({ filter: /./, namespace: ENCLOSURE }, () => ({ contents: enclosure }));
      build.onLoad({ filter: /\.ts$/ }, ({ path }) => {
        const file = relative(root, path).replaceAll(sep, "/");
        if (file === SCRIPT) return { contents: script };
        // An entry point that is no door has only types to give.
        return COMPILER.test(file) ? { contents: file in modules ? door(file) : "" } : undefined;
      });
    },
  };
}

/** The files of the compiler that the rest of the library imports. */
async function doorsOf(bundle) {
  const { inputs } = (await bundle({ entryPoints: ["src/index.ts"], write: false })).metafile;
  const imports = Object.entries(inputs).flatMap(([file, { imports }]) => (COMPILER.test(file) ? [] : imports));
  return [...new Set(imports.map(({ path }) => path).filter((path) => COMPILER.test(path)))].sort();
}

/** The body of a function that gives the exports of these files, by file. */
async function bundleAsBody(bundle, files) {
  const contents = files.map((file) => `export * as "${file}" from "./${file}";`).join("\n");
  const stdin = { contents, resolveDir: root };
  const { outputFiles } = await bundle({ stdin, format: "iife", globalName: "modules", write: false });
  return `"use strict";\n${outputFiles[0].text}return modules;`;
}
