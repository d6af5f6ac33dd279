// An application's device is made to behave as other WebGPUs may, by editing each shader that it is given.
import { describe, expect, onTestFinished, test } from "vitest";
import { host } from "#host";
import { openDevice } from "../../src/jit/index.js";
import { openEngine } from "../../src/runtime/device/open.js";
import { requestAdapter, requestDevice, targetOf } from "../../src/runtime/webgpu/adapter.js";
import { machineHas } from "../support/machine.js";
import { kernelFor } from "./cases.js";

async function deviceThat(edit = (code: string) => code) {
  const device = await requestDevice(await requestAdapter(host), {});
  const create = device.createShaderModule.bind(device);
  device.createShaderModule = (shader) => create({ ...shader, code: edit(shader.code) });
  onTestFinished(() => device.destroy());
  return device;
}

const truncatingF16 = (code: string) =>
  code.replace(/\bf16\(([\w.]+)\)/g, "f16(bitcast<f32>(bitcast<u32>($1) & 0xffffe000))");

describe.runIf(machineHas.webgpu)("a device is not trusted with", () => {
  test.each([
    ["maxIgnoresNaN", (code) => code.replace("max(y, f)", "f")],
    ["exactUnpack", (code) => code.replace("unpack2x16float(x)", "unpack2x16float(select(x, 0, x < 1024))")],
    ["shaderF16", truncatingF16],
    ["shaderF16", (code) => code.replace("vec2(data[i], 0)", "vec2(data[i] * f16(abs(data[i]) > 0x1p-14), 0)")],
    ["subgroups", (code) => code.replace("s * n + l", "s * 2 * n + l")],
    ["subgroupMatrix", (code) => code.replace(", row_major>", ">")],
  ])("%s if it gets that wrong, and keeps the rest", async (form, edit) => {
    const [plain, edited] = [await targetOf(await deviceThat(), {}), await targetOf(await deviceThat(edit), {})];
    const lost = form === "subgroups" ? { subgroupMatrix: undefined } : {};
    const multiplies = edited.subgroupMatrix ? {} : { tensorCores: undefined };
    expect(edited[form]).toBeFalsy();
    expect({ ...edited, [form]: plain[form] }).toEqual({ ...plain, ...lost, ...multiplies });
  });

  test("a conversion that truncates, and rounds by itself", async () => {
    const device = await openDevice("webgpu", { device: await deviceThat(truncatingF16) });
    const [x, h] = [device.tensor([2051]), device.zeros(1, "fp16")];
    await device.launch(kernelFor({ body: "tl.store(h, tl.load(x))", arrays: { x, h } }), [1], { x, h });
    expect([...(await h.read())]).toEqual([2052]);
    await device.close();
  });
});

test("auto says why it took the CPU", async () => {
  const loadWebGpu = () => Promise.reject(new Error("the package 'webgpu' did not load: it needs macOS 26"));
  const engine = await openEngine({ ...host, lacksGpu: () => false, loadWebGpu }, "auto", { threads: 1 });
  expect(engine.description).toMatch(/^WebAssembly .*did not load: it needs macOS 26/);
  await engine.close();
});
