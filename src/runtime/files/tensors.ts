// From the bytes of a file to tensors, on any device: that of the library, or of an emitted module.
import type { Bytes, Device, Tensor } from "../api.js";
import { asBytes } from "../device/elements.js";
import { contentsOf, pickArray } from "./array-file.js";
import { type HostArray, type Source, sourceOf } from "./source.js";

/** The one array of a .npy file, or the named one of a .npz or .safetensors file. */
export function readTensor(device: Device, file: Bytes, name?: string): Tensor {
  return upload(device, pickArray(sourceIn(file), name));
}

/** Every array of a .npz or .safetensors file, by name. If one is refused, none stays on the device. */
export function readTensors(device: Device, file: Bytes): Record<string, Tensor> {
  const tensors = new Map<string, Tensor>();
  try {
    for (const [name, read] of contentsOf(sourceIn(file))) tensors.set(name, upload(device, read()));
    return Object.fromEntries(tensors);
  } catch (error) {
    for (const tensor of tensors.values()) tensor.dispose();
    throw error;
  }
}

function sourceIn(file: Bytes): Source {
  return sourceOf("the file", asBytes(file));
}

function upload(device: Device, { bytes, dtype, shape }: HostArray): Tensor {
  return device.fromBytes(bytes, dtype, shape);
}
