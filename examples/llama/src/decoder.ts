import { type BareDevice, cdiv, type Tensor } from "tilec";
import config from "./config.json";
import type * as source from "./kernels.py?jit";

/** Those of the source, or of a recording of it. */
export type Kernels = {
  [Name in Exclude<keyof typeof source, "openDevice" | "cdiv">]: Omit<(typeof source)[Name], "parameters">;
};
export type Weights = Readonly<Record<string, Tensor>>;

const { hidden_size: width, num_attention_heads: heads, num_key_value_heads: kv_heads, rope_theta: theta } = config;
const { intermediate_size: hidden, vocab_size: vocabulary, max_position_embeddings: context } = config;
const HEAD = width / heads;
/** In `tokens`, a place that the model is to fill. */
const OPEN = -1;

/** Gives a function that continues a prompt, a token at a time. */
export async function createDecoder(device: BareDevice, kernels: Kernels, weights: Weights) {
  const [tokens, position] = [device.zeros(context, "i32"), device.zeros(1, "i32")];
  const step = await device.capture(() => launchStep(device, kernels, weights, tokens, position));
  return async function* decode(prompt: ArrayLike<number>): AsyncGenerator<number> {
    await tokens.write(Array.from({ length: context }, (_, index) => prompt[index] ?? OPEN));
    await position.write([0]);
    for (let next = 1; next < context; next++) {
      await step.run();
      if (next >= prompt.length) yield* await tokens.subarray(next, next + 1).read();
    }
  };
}

async function launchStep(
  device: BareDevice,
  kernels: Kernels,
  weights: Weights,
  tokens: Tensor<"i32">,
  position: Tensor<"i32">,
): Promise<void> {
  const vectors = (...lengths: number[]) => lengths.map((length) => device.zeros(length));
  const [x, y, q, k, v] = vectors(width, width, width, kv_heads * HEAD, kv_heads * HEAD);
  const [gate, up, logits] = vectors(hidden, hidden, vocabulary);

  const weightOf = (name: string) => weights[`model.${name}.weight`];
  const normalize = (name: string) =>
    device.launch(kernels.rms_norm, [1], { out: y, x, weight: weightOf(name), width, eps: config.rms_norm_eps });
  const project = (out: Tensor<"fp32">, x: Tensor<"fp32">, name: string, ADD = false) => {
    const weight = weightOf(name);
    const [rows, columns] = weight.shape;
    return device.launch(kernels.linear, (meta) => [cdiv(rows, meta.ROWS)], { out, x, weight, rows, columns, ADD });
  };

  await device.launch(kernels.embed, [1], { out: x, table: weightOf("embed_tokens"), tokens, position, width });
  for (let index = 0; index < config.num_hidden_layers; index++) {
    const layer = `layers.${index}`;
    const [keys, values] = vectors(context * k.length, context * v.length);
    await normalize(`${layer}.input_layernorm`);
    await project(q, y, `${layer}.self_attn.q_proj`);
    await project(k, y, `${layer}.self_attn.k_proj`);
    await project(v, y, `${layer}.self_attn.v_proj`);
    await device.launch(kernels.remember, [kv_heads], { keys, values, k, v, position, theta, HEAD });
    await device.launch(kernels.attend, [heads], { out: y, q, keys, values, position, theta, kv_heads, HEAD });
    await project(x, y, `${layer}.self_attn.o_proj`, true);

    await normalize(`${layer}.post_attention_layernorm`);
    await project(gate, y, `${layer}.mlp.gate_proj`);
    await project(up, y, `${layer}.mlp.up_proj`);
    await device.launch(kernels.swiglu, (meta) => [cdiv(hidden, meta.BLOCK)], { gate, up, n: hidden });
    await project(x, gate, `${layer}.mlp.down_proj`, true);
  }
  await normalize("norm");
  await project(logits, y, "embed_tokens");
  await device.launch(kernels.advance, [1], { tokens, position, logits, vocabulary });
}
