// A Triton kernel between two sessions of ONNX Runtime Web, with no copy. docs/embedding.md says how to make gelu.js.
import * as ort from "onnxruntime-web/webgpu";
import { cdiv, type Device, gelu, openDevice } from "./gelu.js";

/** Its outputs stay on the GPU. */
export function createSession(model: Uint8Array): Promise<ort.InferenceSession> {
  return ort.InferenceSession.create(model, { executionProviders: ["webgpu"], preferredOutputLocation: "gpu-buffer" });
}

/** Call it once there is a session, which makes the GPU device. */
export async function openBeside(): Promise<Device> {
  return openDevice("webgpu", { device: await ort.env.webgpu.device });
}

export async function applyGelu(device: Device, input: ort.Tensor): Promise<ort.Tensor> {
  // The buffer comes from a pool, and may be longer than the tensor.
  const x = device.wrap(input.gpuBuffer, "fp32", input.dims);
  const out = device.zeros(x.shape);
  await device.launch(gelu, (meta) => [cdiv(x.length, meta.BLOCK)], { x_ptr: x, out_ptr: out, n: x.length });
  const { buffer } = await out.gpuRange();
  return ort.Tensor.fromGpuBuffer(buffer, {
    dataType: "float32",
    dims: out.shape,
    download: () => out.read(),
    dispose: () => out.dispose(),
  });
}
