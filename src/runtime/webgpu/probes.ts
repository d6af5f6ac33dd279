// WGSL promises less than the fastest code needs, and less than most devices give. So each device is tested, with the
// very expressions that generated code uses.
import type { WebGpuTarget } from "../../abi/target.js";
import { MAP_READ, STORAGE_USAGE, USAGE } from "./flags.js";

/** A shader that turns each of `input`, in `data`, into its `output`. With no input it starts from zeros. */
export interface Probe {
  readonly header?: string;
  readonly element?: string;
  readonly threads: number;
  readonly builtins?: string;
  readonly body: string;
  readonly input?: readonly number[];
  readonly output: readonly number[];
}

const [NAN, INFINITY, THREE] = [0x7fc00000, 0x7f800000, 0x40400000];
const IN_SUBGROUP =
  "@builtin(subgroup_id) s: u32, @builtin(subgroup_size) n: u32, @builtin(subgroup_invocation_id) l: u32";

/** Applies `expression` to each input, as `x` or as the float `f`. */
function mapping(expression: string, pairs: readonly (readonly [number, number])[], header?: string): Probe {
  const body = `let x = data[i]; let f = bitcast<f32>(x); data[i] = ${expression};`;
  return { header, threads: pairs.length, body, input: pairs.map(([x]) => x), output: pairs.map(([, y]) => y) };
}

/** Both orders, of scalars and of vectors, and beside a constant. Each form has its own NaN, so that none are merged. */
export const MAX_IGNORES_NAN: Probe = {
  threads: 1,
  body: `let y = bitcast<f32>(data[0]); ${["max", "min"]
    .flatMap((name) => ["f, y)", "y, f)", "f, 3f)", "vec4(f), vec4(y)).w"].map((rest) => `${name}(${rest}`))
    .map((form, at) => `{ let f = bitcast<f32>(data[${at + 1}]); data[${at + 1}] = bitcast<u32>(${form}); }`)
    .join("")}`,
  input: [THREE, ...Array(8).fill(NAN)],
  output: Array(9).fill(THREE),
};

/** The smallest subnormal, minus zero, minus infinity and a NaN. */
export const EXACT_UNPACK = mapping(
  "min(bitcast<u32>(unpack2x16float(x).x) ^ ((x & 0x8000) << 16), 0x7f800001) | (x & 0x8000)",
  [
    [1, 0x33800000],
    [0x8000, 0x8000],
    [0xfc00, INFINITY | 0x8000],
    [0x7e00, INFINITY + 1],
  ],
);

/** Ties either way, just past a tie, a subnormal tie, the first number to overflow, and a NaN. */
export const F16_ROUNDS_TO_EVEN = mapping(
  "min(bitcast<u32>(vec2<f16>(f16(f), 0)), 0x7c01)",
  [
    [0x3f801000, 0x3c00],
    [0x3f803000, 0x3c02],
    [0x3f801001, 0x3c01],
    [0x33c00000, 2],
    [0x477ff000, 0x7c00],
    [NAN, 0x7c01],
  ],
  "enable f16;",
);

/** Subnormals, minus zero, an infinity, and quiet and signalling NaN. Each has its lowest bit flipped. */
const ODD_HALVES = [0x83fe0000, 0x7c018001, 0xfdff7c00, 0x7e55fffe];

export const F16_KEEPS_BITS: Probe = {
  header: "enable f16;",
  element: "f16",
  threads: 2 * ODD_HALVES.length,
  body: "data[i] = bitcast<vec2<f16>>(bitcast<u32>(vec2(data[i], 0)) ^ 1).x;",
  input: ODD_HALVES,
  output: ODD_HALVES.map((word) => (word ^ 0x10001) >>> 0),
};

/** Every thread has a number of its own below `threads`, and a neighbour. */
export function fullSubgroups(threads: number): Probe {
  const body = "let t = s * n + l; data[t] = subgroupShuffleXor(t, 1u) + 1;";
  const output = Array.from({ length: threads }, (_, thread) => (thread ^ 1) + 1);
  return { header: "enable subgroups;", threads, builtins: IN_SUBGROUP, body, output };
}

/** Line r of both operands, 8 quads apart, is full of the subnormal r + 1. */
export function matrixProduct({ m, n, k }: NonNullable<WebGpuTarget["subgroupMatrix"]>, threads: number): Probe {
  const header = `enable subgroups; enable f16; enable chromium_experimental_subgroup_matrix;
    var<workgroup> q: array<vec4<u32>, 512>;`;
  const body = `for (var j = i; j < 512; j += ${threads}) { q[j] = vec4((j / 8 + 1) * 0x10001); }
    workgroupBarrier();
    let product = subgroupMatrixMultiplyAccumulate(
      subgroupMatrixLoad<subgroup_matrix_left<f16, ${k}, ${m}>, row_major>(&q, 0u, 8u),
      subgroupMatrixLoad<subgroup_matrix_right<f16, ${n}, ${k}>, col_major>(&q, 8u, 8u),
      subgroup_matrix_result<f32, ${n}, ${m}>());
    workgroupBarrier();
    subgroupMatrixStore<row_major>(&q, 0u, product, 8u);
    workgroupBarrier();
    if i < ${Math.min(m, n)} { data[i] = u32(bitcast<f32>(q[i * 8 + i / 4][i % 4]) * 0x1p48f); }`;
  return {
    header,
    threads,
    body,
    output: Array.from({ length: Math.min(m, n, threads) }, (_, r) => k * (r + 1) * (r + 2)),
  };
}

/** A shader that the device rejects fails the test, and leaves no error for the application to see. */
export async function passes(device: GPUDevice, probe: Probe): Promise<boolean> {
  const { header = "", element = "u32", threads, builtins = "", body, input = [], output } = probe;
  const code = `${header} @group(0) @binding(0) var<storage, read_write> data: array<${element}>;
    @compute @workgroup_size(${threads}) fn main(@builtin(local_invocation_index) i: u32, ${builtins}) { ${body} }`;
  const size = 4 * output.length;
  const [data, seen] = [STORAGE_USAGE, USAGE.mapRead | USAGE.copyTarget].map((usage) =>
    device.createBuffer({ size, usage }),
  );
  try {
    device.pushErrorScope("validation");
    const module = device.createShaderModule({ code });
    if (await device.popErrorScope()) return false;
    const pipeline = await device.createComputePipelineAsync({
      layout: "auto",
      compute: { module, entryPoint: "main" },
    });
    const entries = [{ binding: 0, resource: { buffer: data } }];
    const encoder = device.createCommandEncoder();
    const pass = encoder.beginComputePass();
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
    pass.dispatchWorkgroups(1);
    pass.end();
    encoder.copyBufferToBuffer(data, 0, seen, 0, size);
    device.queue.writeBuffer(
      data,
      0,
      Uint32Array.from(output, (_, at) => input[at] ?? 0),
    );
    device.queue.submit([encoder.finish()]);
    await seen.mapAsync(MAP_READ);
    return new Uint32Array(seen.getMappedRange()).every((word, at) => word === output[at]);
  } catch {
    return false;
  } finally {
    data.destroy();
    seen.destroy();
  }
}
