import { blockUntilReady, defaultDevice, init, jit, nn, numpy as np, tree } from "@jax-js/jax";
import { decoding, layerOf, named } from "../decoder.mjs";
import { pick } from "../workloads.mjs";

const normalize = (x, gain, bias, { eps }) => nn.standardize(x, -1, { epsilon: eps }).mul(gain).add(bias);

export async function prepare({ kernel, sizes, inputShapes }, inputs, indices, { target }) {
  const onGpu = target === "webgpu";
  // jax-js maps over an iterator, which Node 20 cannot do.
  Object.getPrototypeOf(Object.getPrototypeOf([].values())).map ??= function (f) {
    return Array.from(this, f);
  };
  await init(target);
  defaultDevice(target);
  if (kernel === "decode") return prepareDecoder(sizes, named(inputs), named(inputShapes));
  const asOneHead = (x) => x.reshape([sizes.heads, sizes.seq, 1, sizes.dim]);
  const compute = jit(
    {
      add: (x, y) => x.add(y),
      gelu: (x) => nn.gelu(x, { approximate: false }),
      softmax: (x) => nn.softmax(x),
      layer_norm: (x, gain, bias) => normalize(x, gain, bias, sizes),
      block: (x, w, b, r, gain, bias) =>
        normalize(nn.gelu(np.matmul(x, w).add(b), { approximate: false }).add(r), gain, bias, sizes),
      block_sums: (x) => x.sum(1),
      transpose: (x) => x.transpose(),
      matmul: (a, b) => np.matmul(a, b),
      attention: (q, k, v) => nn.dotProductAttention(asOneHead(q), asOneHead(k), asOneHead(v)),
    }[kernel],
  );
  const arrays = await blockUntilReady(inputs.map((data, i) => np.array(data, { shape: inputShapes[i] })));
  const run = () => compute(...arrays.map((x) => x.ref));
  const complete = async () => (await run().blockUntilReady()).dispose();
  return {
    threads: 1,
    async runBatch(count) {
      if (onGpu) await Promise.all(Array.from({ length: count }, complete));
      else for (let i = 0; i < count; i++) await complete();
    },
    sample: async () => pick(await run().data(), indices),
  };
}

/** One jitted step, with a cache of a fixed size under a mask. Each layer has arrays of its own. */
async function prepareDecoder(sizes, weights, shapes) {
  const { layers, heads, width, context } = sizes;
  const isShared = (name) => /^(embeddings|positions|final)/.test(name);
  const arraysOf = (names, make) => Object.fromEntries(names.map((name) => [name, make(name)]));
  const names = Object.keys(weights);
  const shared = arraysOf(names.filter(isShared), (name) => np.array(weights[name], { shape: shapes[name] }));
  const blocks = Array.from({ length: layers }, (_, layer) =>
    arraysOf(
      names.filter((name) => !isShared(name)),
      (name) => np.array(layerOf(weights[name], layer, layers), { shape: shapes[name].slice(1) }),
    ),
  );
  const norm = (x, of, name) => normalize(x, of[`${name}_gain`], of[`${name}_bias`], sizes);
  const linear = (x, of, name) => np.matmul(x, of[name]).add(of[`${name}_bias`]);

  const forward = jit((shared, blocks, caches, token, position) => {
    let x = shared.embeddings.ref.slice(token).add(shared.positions.slice(position.ref));
    const slots = np.arange(context);
    const [isNew, mask] = [slots.ref.equal(position.ref).reshape([context, 1, 1]), slots.lessEqual(position)];
    const updated = blocks.map((block, layer) => {
      const [q, ...fresh] = np.split(linear(norm(x.ref, block, "norm1"), block, "qkv").reshape([3, heads, -1]), 3);
      const [keys, values] = fresh.map((row, index) => np.where(isNew.ref, row, caches[layer][index]));
      const mixed = nn.dotProductAttention(q, keys.ref, values.ref, { mask: mask.ref });
      x = x.add(linear(mixed.reshape([1, width]), block, "out"));
      x = x.ref.add(linear(nn.gelu(linear(norm(x, block, "norm2"), block, "up")), block, "down"));
      return [keys, values];
    });
    return [np.argmax(np.matmul(norm(x, shared, "final"), shared.embeddings.transpose())), updated];
  });
  let caches = blocks.map(() => [0, 1].map(() => np.zeros([context, heads, width / heads])));
  const index = (value) => np.array([value], { dtype: np.int32 });
  const step = async (token, position) => {
    const [next, updated] = forward(tree.ref(shared), tree.ref(blocks), caches, index(token), index(position));
    caches = updated;
    return (await next.data())[0];
  };
  return { threads: 1, ...decoding(sizes, step) };
}
