#!/usr/bin/env node
import module from "node:module";

// From Node 22 on, this spares parsing the compiler again at every start.
module.enableCompileCache?.();

// A reader that has seen enough, such as `head`, closes the pipe.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error) => {
    if (error.code === "EPIPE") process.exit();
    if (stream === process.stdout) console.error(`error: cannot write to standard output: ${error.message}`);
    process.exit(1);
  });
}

const { main } = await import("../dist/cli/main.js");
process.exitCode = await main(process.argv.slice(2), process);
