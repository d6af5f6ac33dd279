// Greedy decoding with a model of GPT-2's design and random weights: what tilec and the peers share, and the reference.
import { product, sum } from "./workloads.mjs";

function shapesOf({ layers, width, vocabulary, context }) {
  const norm = (name, ...outer) => ({ [`${name}_gain`]: [...outer, width], [`${name}_bias`]: [...outer, width] });
  const linear = (name, from, to) => ({ [name]: [layers, from, to], [`${name}_bias`]: [layers, to] });
  return {
    embeddings: [vocabulary, width],
    positions: [context, width],
    ...norm("norm1", layers),
    ...linear("qkv", width, 3 * width),
    ...linear("out", width, width),
    ...norm("norm2", layers),
    ...linear("up", width, 4 * width),
    ...linear("down", 4 * width, width),
    ...norm("final"),
  };
}

const NAMES = Object.keys(shapesOf({}));

/** A list with an item for each input, by the inputs' names. */
export const named = (items) => Object.fromEntries(NAMES.map((name, index) => [name, items[index]]));

export const layerOf = (data, layer, layers) =>
  data.subarray((layer * data.length) / layers, ((layer + 1) * data.length) / layers);

/** One run starts from token 0, and reads each token back before it asks `step(token, position)` for the next. */
export function decoding({ tokens }, step) {
  const sample = async () => {
    const chosen = [];
    while (chosen.length < tokens) chosen.push(await step(chosen.at(-1) ?? 0, chosen.length));
    return chosen;
  };
  return {
    sample,
    async runBatch(count) {
      for (let i = 0; i < count; i++) await sample();
    },
  };
}

function referenceTokens({ layers, heads, width, vocabulary, tokens, eps }, weights) {
  const weight = (name, layer) => (layer === undefined ? weights[name] : layerOf(weights[name], layer, layers));
  const add = (x, y) => x.map((value, i) => value + y[i]);
  const norm = (x, name, layer) => {
    const [gain, bias, mean] = [
      weight(`${name}_gain`, layer),
      weight(`${name}_bias`, layer),
      sum(width, (i) => x[i]) / width,
    ];
    const deviation = Math.sqrt(sum(width, (i) => (x[i] - mean) ** 2) / width + eps);
    return x.map((value, i) => ((value - mean) / deviation) * gain[i] + bias[i]);
  };
  const linear = (x, name, layer) => {
    const [matrix, y] = [weight(name, layer), Float64Array.from(weight(`${name}_bias`, layer))];
    for (let i = 0; i < x.length; i++) for (let j = 0; j < y.length; j++) y[j] += x[i] * matrix[i * y.length + j];
    return y;
  };
  const gelu = (x) => 0.5 * x * (1 + Math.tanh(Math.sqrt(2 / Math.PI) * (x + 0.044715 * x ** 3)));
  /** Each of `rows` is the query, key and value of one token. */
  const attend = (rows) => {
    const [query, size] = [rows.at(-1), width / heads];
    const shares = Array.from({ length: heads }, (_, head) =>
      rows.map((row) =>
        Math.exp(sum(size, (i) => query[head * size + i] * row[width + head * size + i]) / Math.sqrt(size)),
      ),
    );
    return Float64Array.from({ length: width }, (_, i) => {
      const share = shares[Math.floor(i / size)];
      return sum(rows.length, (t) => share[t] * rows[t][2 * width + i]) / sum(rows.length, (t) => share[t]);
    });
  };

  const history = Array.from({ length: layers }, () => []);
  const chosen = [];
  for (let position = 0; position < tokens; position++) {
    const row = (table, index) => Float64Array.from(table.subarray(index * width, (index + 1) * width));
    let x = add(row(weights.embeddings, chosen.at(-1) ?? 0), row(weights.positions, position));
    for (const [layer, rows] of history.entries()) {
      rows.push(linear(norm(x, "norm1", layer), "qkv", layer));
      x = add(x, linear(attend(rows), "out", layer));
      x = add(x, linear(linear(norm(x, "norm2", layer), "up", layer).map(gelu), "down", layer));
    }
    const last = norm(x, "final");
    const logits = Array.from({ length: vocabulary }, (_, token) =>
      sum(width, (i) => last[i] * weights.embeddings[token * width + i]),
    );
    chosen.push(logits.indexOf(Math.max(...logits)));
  }
  return chosen;
}

export function decoderWorkload(sizes) {
  const inputShapes = Object.values(shapesOf(sizes));
  // With large biases, the same token would follow every other.
  const scaleOf = (name, shape) => (name.endsWith("bias") ? 0.02 : shape.length === 3 ? 2 / Math.sqrt(shape[1]) : 1);
  let expected;
  return {
    inputShapes,
    scales: NAMES.map((name, index) => scaleOf(name, inputShapes[index])),
    outputShape: [sizes.tokens],
    bytes: 4 * sizes.tokens * sum(inputShapes.length, (index) => product(inputShapes[index])),
    reference(inputs, i) {
      expected ??= referenceTokens(sizes, named(inputs));
      return expected[i];
    },
  };
}
