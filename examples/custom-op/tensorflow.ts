// A Triton kernel among the ops of TensorFlow.js, on the GPU throughout. docs/embedding.md says how to make gelu.js.
import "@tensorflow/tfjs-backend-webgpu";
import type { WebGPUBackend } from "@tensorflow/tfjs-backend-webgpu";
import * as tf from "@tensorflow/tfjs-core";
import { cdiv, type Device, gelu, openDevice } from "./gelu.js";

const backend = (): WebGPUBackend => tf.backend() as WebGPUBackend;

export async function openBeside(): Promise<Device> {
  if (!(await tf.setBackend("webgpu"))) throw new Error("TensorFlow.js found no WebGPU");
  return openDevice("webgpu", { device: backend().device });
}

export async function applyGelu(device: Device, input: tf.Tensor): Promise<tf.Tensor> {
  // TensorFlow.js keeps small tensors on the CPU, and its buffers to itself: it gives a copy, and takes one.
  backend().uploadToGPU(input.dataId);
  const { buffer, tensorRef } = input.dataToGPU();
  const x = device.wrap(buffer as GPUBuffer, "fp32", input.shape);
  const out = device.zeros(x.shape);
  try {
    await device.launch(gelu, (meta) => [cdiv(x.length, meta.BLOCK)], { x_ptr: x, out_ptr: out, n: x.length });
    return tf.tensor({ buffer: (await out.gpuRange()).buffer }, input.shape, "float32");
  } finally {
    tensorRef.dispose();
    out.dispose();
  }
}
