#!/usr/bin/env node
const { existsSync } = require("node:fs");
const { loadCommandLine, scriptPath } = require("./load.js");

if (!existsSync(scriptPath)) {
  console.error("error: tilec is not built yet\n  help: run `npm install` in its folder, which also builds it");
  process.exit(1);
}

// A reader that has seen enough, such as `head`, closes the pipe. The command still ends with its own status.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error) => {
    if (error.code === "EPIPE") return;
    if (stream === process.stdout) console.error(`error: cannot write to standard output: ${error.message}`);
    process.exit(1);
  });
}

const { main } = loadCommandLine();
main(process.argv.slice(2), process).then((status) => {
  process.exitCode = status;
});
