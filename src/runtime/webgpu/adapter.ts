// Getting a GPUDevice, and describing it to the compiler.
import { PORTABLE_WEBGPU, type WebGpuTarget } from "../../abi/target.js";
import { DeviceError, messageOf } from "../errors.js";
import type { Host } from "../host/host.js";

const SUBGROUP_MATRIX = "chromium-experimental-subgroup-matrix";
const WANTED_FEATURES = ["shader-f16", "subgroups", SUBGROUP_MATRIX];

/** Generated code numbers its threads by `subgroup_id`, which came to WGSL later than subgroups did. */
const SUBGROUP_PROBE = "enable subgroups; @compute @workgroup_size(1) fn main(@builtin(subgroup_id) id: u32) {}";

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

/** Dawn lists the shapes of its matrices only in the adapter's own information, not in the device's copy. */
const adapterInfos = new WeakMap<GPUDevice, AdapterInfo>();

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
    const device = await adapter.requestDevice(options.portable ? {} : everything);
    adapterInfos.set(device, adapter.info);
    return device;
  } catch (error) {
    throw new DeviceError(`WebGPU could not open a device: ${messageOf(error)}`);
  }
}

export function describeAdapter(info: AdapterInfo = {}): string {
  // Dawn names the card in `device` and its driver in `description`; browsers may give neither.
  const card = info.device || [info.vendor, info.architecture].filter(Boolean).join(" ");
  const name =
    card && info.description && !isSoftware(info) ? `${card} (${info.description})` : info.description || card;
  return `WebGPU on ${name || "an unnamed adapter"}`;
}

export async function targetOf(device: GPUDevice, options: { readonly portable?: boolean }): Promise<WebGpuTarget> {
  const { limits, features } = device;
  const maxThreads = Math.min(limits.maxComputeInvocationsPerWorkgroup, limits.maxComputeWorkgroupSizeX);
  if (options.portable) return { ...PORTABLE_WEBGPU, maxThreads: Math.min(maxThreads, PORTABLE_WEBGPU.maxThreads) };
  const target: WebGpuTarget = {
    kind: "webgpu",
    maxBindings: limits.maxStorageBuffersPerShaderStage,
    maxWorkgroupBytes: limits.maxComputeWorkgroupStorageSize,
    maxThreads,
    shaderF16: features.has("shader-f16"),
  };
  if (!features.has("subgroups") || !(await accepts(device, SUBGROUP_PROBE))) return target;
  const info: AdapterInfo = adapterInfos.get(device) ?? device.adapterInfo ?? {};
  const subgroups = { minSize: info.subgroupMinSize ?? 4, maxSize: info.subgroupMaxSize ?? 128 };
  const hasMatrices = target.shaderF16 && features.has(SUBGROUP_MATRIX) && subgroups.minSize === subgroups.maxSize;
  return { ...target, subgroups, subgroupMatrix: hasMatrices ? squarestMatrix(info) : undefined };
}

/** An adopted device does not tell which language features it has, so it is tried. */
async function accepts(device: GPUDevice, code: string): Promise<boolean> {
  device.pushErrorScope("validation");
  device.createShaderModule({ code });
  return (await device.popErrorScope()) === null;
}

function squarestMatrix(info: AdapterInfo): WebGpuTarget["subgroupMatrix"] {
  return [...(info.subgroupMatrixConfigs ?? [])]
    .filter((config) => config.componentType === "f16" && config.resultComponentType === "f32")
    .map(({ M, N, K }) => ({ m: M, n: N, k: K }))
    .sort((a, b) => Math.min(b.m, b.n, b.k) - Math.min(a.m, a.n, a.k))[0];
}
