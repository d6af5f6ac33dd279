// Compiling tilec's own JavaScript takes longer than compiling a kernel, so the build keeps V8's bytecode for it.
// Node 20 takes such a cache only for a script, and starts a CommonJS program sooner than an ES module.
const { existsSync, readFileSync } = require("node:fs");
const { join } = require("node:path");
const { pathToFileURL } = require("node:url");
const { Script } = require("node:vm");

const scriptPath = join(__dirname, "../dist/cli/main.js");
/** Any other Node finds no cache, and compiles the script as usual. */
const cachePath = `${scriptPath}.${process.platform}-${process.arch}-${process.versions.v8}.cache`;

/** The script is one function expression, which is given what a script lacks. */
function loadCommandLine() {
  const cachedData = existsSync(cachePath) ? readFileSync(cachePath) : undefined;
  const script = new Script(readFileSync(scriptPath, "latin1"), { filename: scriptPath, cachedData });
  const { main } = script.runInThisContext()(require, pathToFileURL(scriptPath).href, (name) => import(name));
  return { main, script };
}

module.exports = { cachePath, loadCommandLine, scriptPath };
