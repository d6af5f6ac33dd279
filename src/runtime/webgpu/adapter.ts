// Getting a GPUDevice, and describing it to the compiler.
import { PORTABLE_WEBGPU, type WebGpuTarget } from "../../abi/target.js";
import { DeviceError, messageOf } from "../errors.js";
import type { Host } from "../host/host.js";
import {
  EXACT_UNPACK,
  F16_KEEPS_BITS,
  F16_ROUNDS_TO_EVEN,
  fullSubgroups,
  MAX_IGNORES_NAN,
  matrixProduct,
  type Probe,
  passes,
} from "./probes.js";

const SUBGROUP_MATRIX = "chromium-experimental-subgroup-matrix";
const WANTED_FEATURES = ["shader-f16", "subgroups", SUBGROUP_MATRIX];

/** The usual shapes, for an adopted device: it does not list its own. */
const LIKELY_MATRICES = [16, 8].map((size) => ({ m: size, n: size, k: size }));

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

/** Each device is tested once, however often it is adopted. */
const testedTargets = new WeakMap<GPUDevice, Promise<WebGpuTarget>>();

const threadsOf = ({ limits }: GPUDevice): number =>
  Math.min(limits.maxComputeInvocationsPerWorkgroup, limits.maxComputeWorkgroupSizeX);

export async function targetOf(device: GPUDevice, options: { readonly portable?: boolean }): Promise<WebGpuTarget> {
  if (options.portable)
    return { ...PORTABLE_WEBGPU, maxThreads: Math.min(threadsOf(device), PORTABLE_WEBGPU.maxThreads) };
  const target = testedTargets.get(device) ?? test(device);
  testedTargets.set(device, target);
  return target;
}

async function test(device: GPUDevice): Promise<WebGpuTarget> {
  const { limits, features } = device;
  const [maxIgnoresNaN, exactUnpack, shaderF16, { subgroups, subgroupMatrix }] = await Promise.all([
    passes(device, MAX_IGNORES_NAN),
    passes(device, EXACT_UNPACK),
    features.has("shader-f16") && passesAll(device, [F16_ROUNDS_TO_EVEN, F16_KEEPS_BITS]),
    testSubgroups(device),
  ]);
  return {
    kind: "webgpu",
    maxBindings: limits.maxStorageBuffersPerShaderStage,
    maxWorkgroupBytes: limits.maxComputeWorkgroupStorageSize,
    maxThreads: threadsOf(device),
    ...{ shaderF16, exactUnpack, maxIgnoresNaN, subgroups, subgroupMatrix },
    // Where matrices are only 8 deep, as on Apple's GPUs and in software, the ordinary units multiply them.
    tensorCores: subgroupMatrix && subgroupMatrix.k > 8,
  };
}

async function passesAll(device: GPUDevice, probes: readonly Probe[]): Promise<boolean> {
  return (await Promise.all(probes.map((probe) => passes(device, probe)))).every(Boolean);
}

async function testSubgroups(device: GPUDevice): Promise<Pick<WebGpuTarget, "subgroups" | "subgroupMatrix">> {
  if (!device.features.has("subgroups")) return {};
  const info: AdapterInfo = adapterInfos.get(device) ?? device.adapterInfo ?? {};
  const [minSize, maxSize] = [info.subgroupMinSize ?? 4, info.subgroupMaxSize ?? 128];
  const shapes = device.features.has(SUBGROUP_MATRIX) && minSize === maxSize ? matrixShapes(info) : [];
  // The smallest workgroup that uses subgroups, and the largest.
  const sizes = [maxSize, 2 ** Math.floor(Math.log2(threadsOf(device)))];
  const probes = [...sizes.map(fullSubgroups), ...shapes.map((shape) => matrixProduct(shape, maxSize))];
  const [small, large, ...works] = await Promise.all(probes.map((probe) => passes(device, probe)));
  return small && large ? { subgroups: { minSize, maxSize }, subgroupMatrix: shapes[works.indexOf(true)] } : {};
}

/** The squarest shape that the adapter lists. */
function matrixShapes({ subgroupMatrixConfigs = [] }: AdapterInfo): typeof LIKELY_MATRICES {
  const listed = [...subgroupMatrixConfigs]
    .filter((config) => config.componentType === "f16" && config.resultComponentType === "f32")
    .map(({ M, N, K }) => ({ m: M, n: N, k: K }))
    .sort((a, b) => Math.min(b.m, b.n, b.k) - Math.min(a.m, a.n, a.k));
  return listed.length > 0 ? listed.slice(0, 1) : LIKELY_MATRICES;
}
