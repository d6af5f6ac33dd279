// Hand-written kernels for the runtime's own tests, which need faults that no compiled kernel has.

import { onTestFinished } from "vitest";
import wabt from "wabt";
import { host as nodeHost } from "#host";
import { RuntimeDevice, snapshot } from "../../src/runtime/device/device.js";
import { openEngine } from "../../src/runtime/device/open.js";
import { andThen } from "../../src/runtime/engine.js";
import { resolveGrid } from "../../src/runtime/launch/grid.js";
import { machineHas } from "../support/machine.js";

const assembler = await wabt();

export const NATIVE_TARGETS = machineHas.webgpu ? ["wasm", "webgpu"] : ["wasm"];

class HandDevice extends RuntimeDevice {
  createLauncher(kernel) {
    let loaded = null;
    return {
      callFor: (...call) => {
        const { grid, args } = snapshot(...call);
        return andThen(loaded ?? this.engine.load(kernel.codeFor(this.engine.target)), (executable) => {
          loaded = executable;
          return { kernel: kernel.name, executable, grid: resolveGrid(kernel.name, grid, args), args };
        });
      },
    };
  }
}

/** A device that launches the kernels below, until the current test ends. */
export async function handDevice(target, options = {}, host = nodeHost) {
  const device = new HandDevice(await openEngine(host, target, options), options);
  onTestFinished(() => device.close());
  return device;
}

/** `parameters` is like "x:*i32 n:i32". Every array counts as written. */
function parse(parameters) {
  return parameters.split(" ").map((text) => {
    const [name, type] = text.split(":");
    return { name, type, written: type.startsWith("*") };
  });
}

/** `body` runs once for each `$pid`. It has `$scratch`, a local `$i`, and each parameter's low word by name. */
export function wasmKernel(name, parameterText, body, scratchBytes = 0) {
  const parameters = parse(parameterText);
  const slots = parameters.map((_, index) => `(i32.load offset=${16 + 8 * index} (local.get $block))`);
  const text = (shared) => `(module
    (import "env" "memory" (memory 1 ${shared ? "65536 shared" : ""}))
    (func $program (param $pid i32) (param $scratch i32) ${parameters.map((p) => `(param $${p.name} i32)`).join(" ")}
      (local $i i32) ${body})
    (func (export "run") (param $block i32) (param $scratch i32) (param $first i32) (param $end i32)
      (loop $next
        (call $program (local.get $first) (local.get $scratch) ${slots.join(" ")})
        (br_if $next (i32.lt_u (local.tee $first (i32.add (local.get $first) (i32.const 1))) (local.get $end))))))`;
  const codeFor = ({ sharedMemory }) => {
    const binary = assembler.parseWat(name, text(sharedMemory), { threads: true }).toBinary({}).buffer;
    return { target: "wasm", name, parameters, binary, scratchBytes };
  };
  return { name, codeFor };
}

/** `body` has `pid`, `args.grid`, binding n as `bn`, and each parameter's low word as `args.NAME`. */
export function wgslKernel(name, parameterText, groups, body) {
  const parameters = parse(parameterText);
  const code = `
    struct Args { @size(16) grid: vec3u, @size(16) origin: vec3u, ${parameters.map((p) => `@size(8) ${p.name}: u32`)} }
    @group(0) @binding(0) var<uniform> args: Args;
    ${groups.map((_, n) => `@group(0) @binding(${n + 1}) var<storage, read_write> b${n}: array<i32>;`).join("\n")}
    @compute @workgroup_size(1) fn main(@builtin(workgroup_id) id: vec3u) { let pid = args.origin + id; ${body} }`;
  const bindings = groups.map((members) => ({ access: "read_write", parameters: members }));
  return { name, codeFor: () => ({ target: "webgpu", name, parameters, code, bindings }) };
}

const cell = "(i32.add (local.get $x) (i32.shl (local.get $pid) (i32.const 2)))";

/** x[pid] = x[pid] * 2 + n, whose result depends on the order of launches. */
export const STEP = {
  wasm: wasmKernel(
    "step",
    "x:*i32 n:i32",
    `(i32.store ${cell} (i32.add (i32.shl (i32.load ${cell}) (i32.const 1)) (local.get $n)))`,
  ),
  webgpu: wgslKernel("step", "x:*i32 n:i32", [[0]], "let at = args.x / 4 + pid.x; b0[at] = b0[at] * 2 + i32(args.n);"),
};
