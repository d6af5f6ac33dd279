import { readFileSync } from "node:fs";
import { decoding, layerOf, named } from "../decoder.mjs";
import { pick } from "../workloads.mjs";
import { FLOAT, INT64, onnx } from "./onnx.mjs";

async function start({ target, threads }) {
  const onGpu = target === "webgpu";
  const { env, InferenceSession, Tensor } = onGpu
    ? await import("onnxruntime-web/webgpu")
    : await import("onnxruntime-web");
  env.wasm.numThreads = onGpu ? 1 : threads;
  if (onGpu)
    env.wasm.wasmBinary = readFileSync(
      new URL(import.meta.resolve("onnxruntime-web/ort-wasm-simd-threaded.asyncify.wasm")),
    );
  const open = (graph, options) =>
    InferenceSession.create(onnx.model(graph), {
      executionProviders: [onGpu ? { name: "webgpu", validationMode: "disabled" } : "wasm"],
      logSeverityLevel: 3,
      ...options,
    });
  return { onGpu, env, Tensor, open };
}

const single = (op, attributes, domain) => (inputs) => [onnx.node(op, inputs, "y", attributes, domain)];

/** For each kernel, the nodes that make `y` from its inputs. */
const NODES = {
  add: single("Add"),
  gelu: single("Gelu"),
  softmax: single("Softmax"),
  layer_norm: single("LayerNormalization"),
  block_sums: ([x]) => [onnx.node("ReduceSum", [x, "axis_1"], "y", [onnx.intAttribute("keepdims", 0)])],
  transpose: single("Transpose"),
  matmul: single("MatMul"),
  attention: single("MultiHeadAttention", [onnx.intAttribute("num_heads", 1)], "com.microsoft"),
  block: ([x, w, b, r, gain, bias]) => [
    onnx.node("Gemm", [x, w, b], "linear"),
    onnx.node("Gelu", "linear", "active"),
    onnx.node("Add", ["active", r], "sum"),
    onnx.node("LayerNormalization", ["sum", gain, bias], "y"),
  ],
};

export async function prepare(workload, inputs, indices, settings) {
  const runtime = await start(settings);
  if (workload.kernel === "decode") return prepareDecoder(runtime, workload, inputs);
  const { onGpu, env, open } = runtime;
  const { kernel, inputShapes, outputShape } = workload;
  const inputNames = inputs.map((_, i) => `x${i}`);
  // Inputs are overridable initializers: resident, yet never folded or prepacked.
  const graph = {
    nodes: NODES[kernel](inputNames),
    initializers: [
      ...inputNames.map((name, i) => onnx.tensor(name, FLOAT, inputShapes[i], inputs[i])),
      onnx.int64s("axis_1", [1]),
    ],
    inputs: inputNames.map((name, i) => onnx.value(name, inputShapes[i])),
    output: onnx.value("y", outputShape),
  };
  // The wasm build copies every graph output to JavaScript, so there the graph outputs only the sampled elements.
  if (!onGpu) {
    graph.nodes.push(
      onnx.node("Reshape", ["y", "flat_shape"], "flat"),
      onnx.node("Gather", ["flat", "indices"], "samples"),
    );
    graph.initializers.push(onnx.int64s("flat_shape", [-1]), onnx.int64s("indices", indices));
    graph.output = onnx.value("samples", [indices.length]);
  }
  const session = await open(graph, {
    preferredOutputLocation: onGpu ? "gpu-buffer" : "cpu",
    enableGraphCapture: onGpu,
  });
  const run = async () => Object.values(await session.run({}))[0];
  return {
    threads: env.wasm.numThreads,
    async runBatch(count) {
      for (let i = 0; i < count; i++) await run();
      if (onGpu) await (await env.webgpu.device).queue.onSubmittedWorkDone();
    },
    async sample() {
      const data = await (await run()).getData();
      return onGpu ? pick(data, indices) : data;
    },
  };
}

/** As exported models are: constant weights, fused attention, and a cache that grows and stays on the device. */
async function prepareDecoder({ onGpu, env, Tensor, open }, { sizes, inputShapes }, inputs) {
  const { layers, heads, width } = sizes;
  const [weights, shapes] = [named(inputs), named(inputShapes)];
  const [nodes, initializers] = [[], [onnx.int64s("row", [1, width]), onnx.int64s("sequence", [1, 1, 3 * width])]];
  const apply = (op, operands, attributes, domain, outputs = [`node${nodes.length}`]) => {
    nodes.push(onnx.node(op, operands, outputs, attributes, domain));
    return outputs[0];
  };
  const weight = (name, layer) => {
    const [shape, data] =
      layer === undefined
        ? [shapes[name], weights[name]]
        : [shapes[name].slice(1), layerOf(weights[name], layer, layers)];
    initializers.push(onnx.tensor(name + (layer ?? ""), FLOAT, shape, data));
    return name + (layer ?? "");
  };
  const norm = (x, name, layer) =>
    apply("LayerNormalization", [x, weight(`${name}_gain`, layer), weight(`${name}_bias`, layer)]);
  const linear = (x, name, layer) =>
    apply("Add", [apply("MatMul", [x, weight(name, layer)]), weight(`${name}_bias`, layer)]);

  let x = apply("Add", [
    apply("Gather", [weight("embeddings"), "token"]),
    apply("Gather", [weight("positions"), "position"]),
  ]);
  const caches = Array.from({ length: layers }, (_, layer) => [`keys${layer}`, `values${layer}`]);
  for (const [layer, cache] of caches.entries()) {
    const qkv = ["q", "k", "v"].map((name) => name + layer);
    const joined = apply("Reshape", [linear(norm(x, "norm1", layer), "qkv", layer), "sequence"]);
    apply("Split", [joined], [onnx.intAttribute("axis", 2), onnx.intAttribute("num_outputs", 3)], "", qkv);
    const outputs = [`mixed${layer}`, ...cache.map((name) => `new_${name}`)];
    const mixed = apply(
      "MultiHeadAttention",
      [...qkv, "", "", "", ...cache],
      [onnx.intAttribute("num_heads", heads)],
      "com.microsoft",
      outputs,
    );
    x = apply("Add", [x, linear(apply("Reshape", [mixed, "row"]), "out", layer)]);
    const hidden = apply("FastGelu", [linear(norm(x, "norm2", layer), "up", layer)], [], "com.microsoft");
    x = apply("Add", [x, linear(hidden, "down", layer)]);
  }
  const logits = apply("Gemm", [norm(x, "final"), "embeddings"], [onnx.intAttribute("transB", 1)]);
  apply("ArgMax", [logits], [onnx.intAttribute("axis", 1)], "", ["next"]);

  const cached = caches.flat();
  const cacheShape = (length) => [1, heads, length, width / heads];
  const session = await open(
    {
      nodes,
      initializers,
      inputs: [
        onnx.value("token", [1], INT64),
        onnx.value("position", [1], INT64),
        ...cached.map((name) => onnx.value(name, cacheShape("past"))),
      ],
      output: [
        onnx.value("next", [1, 1], INT64),
        ...cached.map((name) => onnx.value(`new_${name}`, cacheShape("present"))),
      ],
    },
    {
      preferredOutputLocation: Object.fromEntries(cached.map((name) => [`new_${name}`, onGpu ? "gpu-buffer" : "cpu"])),
    },
  );
  const index = (value) => new Tensor("int64", [BigInt(value)]);
  const feeds = {};
  const step = async (token, position) => {
    const replace = (name, tensor) => {
      feeds[name]?.dispose();
      feeds[name] = tensor;
    };
    if (position === 0) for (const name of cached) replace(name, new Tensor("float32", [], cacheShape(0)));
    const results = await session.run({ ...feeds, token: index(token), position: index(position) });
    for (const name of cached) replace(name, results[`new_${name}`]);
    return Number(results.next.data[0]);
  };
  return { threads: env.wasm.numThreads, ...decoding(sizes, step) };
}
