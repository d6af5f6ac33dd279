import { check, loadExample, openChosenDevice, random, sum } from "./support.mjs";

const decode = loadExample("decoder.tk").kernel();
const device = await openChosenDevice();

// A small model with random weights. GPT-2 small has 12 layers, 12 heads, a width of 768 and 50,257 tokens.
const [layers, heads, width, vocabulary, context] = [2, 4, 64, 500, 8];
const size = width / heads;
const shapes = {
  embeddings: [vocabulary, width],
  positions: [context, width],
  final_gain: [width],
  final_bias: [width],
};
for (const name of ["norm1_gain", "norm1_bias", "norm2_gain", "norm2_bias"]) shapes[name] = [layers, width];
for (const [name, from, to] of [
  ["qkv", 1, 3],
  ["out", 1, 1],
  ["up", 1, 4],
  ["down", 4, 1],
]) {
  Object.assign(shapes, { [name]: [layers, from * width, to * width], [`${name}_bias`]: [layers, to * width] });
}
const weights = {};
const args = {
  keys: device.zeros([layers, heads, context, size]),
  values: device.zeros([layers, heads, context, size]),
};
for (const [name, shape] of Object.entries(shapes)) {
  weights[name] = random(shape.reduce((a, b) => a * b)).map((x) => x * (name.endsWith("gain") ? 1 : 0.1));
  args[name] = device.tensor(weights[name]).reshape(shape);
}

// The token and its position are scalars, so every step runs the same compiled launches.
const tokens = [0];
for (let position = 0; position < context; position++) {
  const next = await device.call(decode, { ...args, token: tokens[position], position });
  tokens.push(Number((await next.read())[0]));
  next.dispose();
}
console.log(`tokens: ${tokens.join(" ")}`);

// The first layer's keys follow from the tokens alone. The tests compare all the rest with NumPy.
function key(position, column) {
  const x = (i) => weights.embeddings[tokens[position] * width + i] + weights.positions[position * width + i];
  const mean = sum(width, x) / width;
  const deviation = Math.sqrt(sum(width, (i) => (x(i) - mean) ** 2) / width + 1e-5);
  const normed = (i) => ((x(i) - mean) / deviation) * weights.norm1_gain[i] + weights.norm1_bias[i];
  return sum(width, (i) => normed(i) * weights.qkv[(3 * i + 1) * width + column]) + weights.qkv_bias[width + column];
}
await check("the first layer's keys", args.keys.subarray(0, context * width), (i) =>
  key(Math.floor(i / size) % context, Math.floor(i / (context * size)) * size + (i % size)),
);
await device.close();
