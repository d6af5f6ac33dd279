// `npm start`: installs, builds, and takes one kernel through the whole compiler with the commands that a user would.
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { node, root } from "./lib/process.mjs";
import { installAndBuild } from "./lib/setup.mjs";
import { findAdapter } from "./lib/vulkan.mjs";

installAndBuild();
const { default: chalk } = await import("chalk");

const KERNEL = "examples/softmax.tk";
const DUMPS = ".cache/stages";
const LAUNCH = "-D BLOCK=8 --grid 3 --arg x_ptr=randn:3x5 --arg out_ptr=zeros:3x5 --arg cols=5";
const STAGES = {
  ttir: "Triton's own IR, cleaned up",
  views: "pointers as strided views, masks as bounds",
  layout: "each tile with its layout",
  vector: "loops and vectors in place of tiles",
  low: "what the emitter prints",
  wat: "WebAssembly SIMD, as text",
  wasm: "and as a binary",
  wgsl: "the shader for WebGPU",
};

const adapter = findAdapter();
const heading = (text) => console.log(`\n${chalk.bold(text)}`);

function tilec(command) {
  console.log(chalk.dim(`$ npx tilec ${command}`));
  node("bin/tilec.js", command.split(" "), { env: { ...process.env, ...adapter } });
}

function listDumps() {
  const names = readdirSync(join(root, DUMPS));
  for (const [stage, meaning] of Object.entries(STAGES)) {
    for (const name of names.filter((name) => name.endsWith(`.${stage}`))) {
      const bytes = readFileSync(join(root, DUMPS, name));
      const size = stage === "wasm" ? `${bytes.length} bytes` : `${String(bytes).split("\n").length - 1} lines`;
      console.log(`  ${chalk.cyan(name.padEnd(22))}${size.padStart(11)}  ${meaning}`);
    }
  }
}

heading(`A Triton kernel, ${KERNEL}`);
console.log(readFileSync(join(root, KERNEL), "utf8").match(/@triton[\s\S]*\S/)[0]);

heading("Compiled through every stage");
rmSync(join(root, DUMPS), { recursive: true, force: true });
tilec(`compile ${KERNEL} -D BLOCK=1024 --dump-dir ${DUMPS} -o ${DUMPS}/softmax.ttir`);
listDumps();

heading("On the CPU");
tilec(`run ${KERNEL} --target wasm ${LAUNCH}`);

heading("On WebGPU");
if (adapter) tilec(`run ${KERNEL} --target webgpu ${LAUNCH}`);
else console.log("This machine has no WebGPU adapter. `npm test` sets up a software one.");

heading("Checked against the interpreter");
tilec(`check ${KERNEL} ${LAUNCH}`);

console.log(`\nNext: ${chalk.cyan("npx tilec playground")}, or docs/tutorial.md`);
