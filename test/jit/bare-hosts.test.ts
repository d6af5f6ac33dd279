// The calling conventions as docs/embedding.md gives them, from hosts that use none of the runtime.
import { expect, onTestFinished, test } from "vitest";
import { compile } from "../../src/index.js";
import { machineHas } from "../support/machine.js";
import { kernelOf, range } from "./support.js";

/** A 2-D grid, a reduction, and a scalar of each kind. */
const kernel = kernelOf(`
  @triton.jit
  def rows(x, out, scale, shift: tl.int64, negate: tl.int1):
      row = tl.program_id(1) * tl.num_programs(0) + tl.program_id(0)
      values = tl.load(x + row * 256 + tl.arange(0, 256))
      result = tl.sum(values - tl.max(values)) * scale + (shift >> 32).to(tl.float32)
      tl.store(out + row, tl.where(negate, -result, result))
`);

const input = Float32Array.from(range(6 * 256), (i) => (i % 256 === 0 ? i / 256 : 0));
const expected = range(6).map((row) => -(-255 * row * 0.5 + 7));

function writeSlots(block, at, x, out) {
  block.setUint32(at, x, true);
  block.setUint32(at + 8, out, true);
  block.setFloat32(at + 16, 0.5, true);
  block.setBigInt64(at + 24, 7n << 32n, true);
  block.setUint32(at + 32, 1, true);
}

test("a bare .wasm", async () => {
  const memory = new WebAssembly.Memory({ initial: 4 });
  const { instance } = await WebAssembly.instantiate(compile(kernel, { emit: "wasm" }), { env: { memory } });
  const [block, x, out, scratch] = [64, 1028, 16388, 65536];
  expect(scratch + instance.exports.scratch_bytes.value).toBeLessThanOrEqual(memory.buffer.byteLength);
  new Float32Array(memory.buffer, x).set(input);
  new Uint32Array(memory.buffer, block).set([3, 2, 1]);
  writeSlots(new DataView(memory.buffer), block + 16, x, out);
  instance.exports.run(block, scratch, 4, 6);
  instance.exports.run(block, scratch, 0, 4);
  expect([...new Float32Array(memory.buffer, out, 7)]).toEqual([...expected, 0]);
});

test.runIf(machineHas.webgpu)("a bare .wgsl", async () => {
  const { create, globals } = await import("webgpu");
  const { STORAGE, UNIFORM, COPY_SRC, COPY_DST, MAP_READ } = globals.GPUBufferUsage;
  globalThis.keptAlive = create([]);
  const device = await (await globalThis.keptAlive.requestAdapter()).requestDevice();
  onTestFinished(() => device.destroy());
  const module = device.createShaderModule({ code: compile(kernel, { emit: "wgsl" }) });
  const pipeline = await device.createComputePipelineAsync({ layout: "auto", compute: { module, entryPoint: "main" } });

  const buffer = (size, usage) => device.createBuffer({ size, usage: usage | COPY_DST });
  const buffers = [buffer(80, UNIFORM), buffer(input.byteLength + 16, STORAGE), buffer(32, STORAGE | COPY_SRC)];
  const block = new ArrayBuffer(80);
  new Uint32Array(block).set([3, 2, 1]);
  writeSlots(new DataView(block), 32, 4, 8);
  device.queue.writeBuffer(buffers[0], 0, block);
  device.queue.writeBuffer(buffers[1], 4, input);

  const entries = buffers.map((each, binding) => ({ binding, resource: { buffer: each } }));
  const encoder = device.createCommandEncoder();
  const pass = encoder.beginComputePass();
  pass.setPipeline(pipeline);
  pass.setBindGroup(0, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
  pass.dispatchWorkgroups(3, 2, 1);
  pass.end();
  const staging = buffer(32, MAP_READ);
  encoder.copyBufferToBuffer(buffers[2], 0, staging, 0, 32);
  device.queue.submit([encoder.finish()]);
  await staging.mapAsync(globals.GPUMapMode.READ);
  expect([...new Float32Array(staging.getMappedRange())]).toEqual([0, 0, ...expected]);
});
