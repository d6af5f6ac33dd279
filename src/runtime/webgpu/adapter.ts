// Getting a GPUDevice, and describing it to the compiler.
import { PORTABLE_WEBGPU, type WebGpuTarget } from "../../abi/target.js";
import { DeviceError, messageOf } from "../errors.js";
import type { Host } from "../host.js";

const SUBGROUP_MATRIX = "chromium-experimental-subgroup-matrix";
const WANTED_FEATURES = ["shader-f16", "subgroups", SUBGROUP_MATRIX];

const RAISED_LIMITS = [
  "maxBufferSize",
  "maxStorageBufferBindingSize",
  "maxStorageBuffersPerShaderStage",
  "maxComputeWorkgroupStorageSize",
  "maxComputeInvocationsPerWorkgroup",
  "maxComputeWorkgroupSizeX",
] as const;

interface SubgroupMatrixConfig {
  readonly componentType: string;
  readonly resultComponentType: string;
  readonly M: number;
  readonly N: number;
  readonly K: number;
}

/** Older browsers lack some of it, and only Dawn has the matrices. */
type AdapterInfo = Partial<GPUAdapterInfo> & { readonly subgroupMatrixConfigs?: Iterable<SubgroupMatrixConfig> };

export async function requestAdapter(host: Host): Promise<GPUAdapter> {
  const gpu = await host.loadWebGpu();
  const adapter = await gpu.requestAdapter({ powerPreference: "high-performance" });
  if (!adapter) throw new DeviceError(`WebGPU found no adapter; ${host.adapterAdvice}`);
  return adapter;
}

export function isSoftware(info: AdapterInfo = {}): boolean {
  const names = `${info.architecture} ${info.device} ${info.description}`;
  return info.isFallbackAdapter === true || /software|swiftshader|llvmpipe|basic render/i.test(names);
}

export async function requestDevice(adapter: GPUAdapter, options: { readonly portable?: boolean }): Promise<GPUDevice> {
  const everything: GPUDeviceDescriptor = {
    requiredFeatures: WANTED_FEATURES.filter((name) => adapter.features.has(name)) as GPUFeatureName[],
    requiredLimits: Object.fromEntries(RAISED_LIMITS.map((name) => [name, adapter.limits[name]])),
  };
  try {
    return await adapter.requestDevice(options.portable ? {} : everything);
  } catch (error) {
    throw new DeviceError(`WebGPU could not open a device: ${messageOf(error)}`);
  }
}

export function describeAdapter(info: AdapterInfo = {}): string {
  const name = info.description || [info.vendor, info.architecture, info.device].filter(Boolean).join(" ");
  return `WebGPU on ${name || "an unnamed adapter"}`;
}

export function targetOf(device: GPUDevice, options: { readonly portable?: boolean }): WebGpuTarget {
  const { limits, features } = device;
  const maxThreads = Math.min(limits.maxComputeInvocationsPerWorkgroup, limits.maxComputeWorkgroupSizeX);
  if (options.portable) return { ...PORTABLE_WEBGPU, maxThreads: Math.min(maxThreads, PORTABLE_WEBGPU.maxThreads) };
  const info: AdapterInfo = device.adapterInfo ?? {};
  const shaderF16 = features.has("shader-f16");
  const subgroups = { minSize: info.subgroupMinSize ?? 4, maxSize: info.subgroupMaxSize ?? 128 };
  const subgroupMatrix = shaderF16 && features.has(SUBGROUP_MATRIX) && largestMatrix(info);
  return {
    kind: "webgpu",
    maxBindings: limits.maxStorageBuffersPerShaderStage,
    maxWorkgroupBytes: limits.maxComputeWorkgroupStorageSize,
    maxThreads,
    shaderF16,
    ...(features.has("subgroups") && { subgroups }),
    ...(subgroupMatrix && { subgroupMatrix }),
  };
}

function largestMatrix(info: AdapterInfo): WebGpuTarget["subgroupMatrix"] {
  return [...(info.subgroupMatrixConfigs ?? [])]
    .filter((config) => config.componentType === "f16" && config.resultComponentType === "f32")
    .map(({ M, N, K }) => ({ m: M, n: N, k: K }))
    .sort((a, b) => b.m * b.n * b.k - a.m * a.n * a.k)[0];
}
