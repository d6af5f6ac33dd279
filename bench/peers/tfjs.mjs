import { pick } from "../workloads.mjs";

export async function prepare({ kernel, sizes, inputShapes }, inputs, indices, { target }) {
  const onGpu = target === "webgpu";
  const { default: tf } = await import("@tensorflow/tfjs-core");
  await (onGpu ? import("@tensorflow/tfjs-backend-webgpu") : import("@tensorflow/tfjs-backend-wasm"));
  if (!(await tf.setBackend(target))) throw new Error(`the ${target} backend did not start`);
  const attend = (q, k, v) =>
    tf.matMul(tf.softmax(tf.matMul(tf.mul(q, sizes.dim ** -0.5), tf.transpose(k, onGpu ? [0, 2, 1] : [1, 0]))), v);
  // The wasm backend's fast matmul takes only one matrix at a time.
  const attendByHead = (...qkv) => {
    const [qs, ks, vs] = qkv.map((x) => tf.unstack(x));
    return tf.stack(qs.map((q, head) => tf.tidy(() => attend(q, ks[head], vs[head]))));
  };
  const compute = {
    add: tf.add,
    gelu: (x) => tf.mul(tf.mul(x, 0.5), tf.add(tf.erf(tf.mul(x, Math.SQRT1_2)), 1)),
    softmax: tf.softmax,
    layer_norm(x, gain, bias) {
      const centered = tf.sub(x, tf.mean(x, 1, true));
      const scale = tf.rsqrt(tf.add(tf.mean(tf.square(centered), 1, true), sizes.eps));
      return tf.add(tf.mul(tf.mul(centered, scale), gain), bias);
    },
    block_sums: (x) => tf.sum(x, 1),
    transpose: tf.transpose,
    matmul: tf.matMul,
    attention: onGpu ? attend : attendByHead,
  }[kernel];
  const tensors = inputs.map((data, i) => tf.tensor(data, inputShapes[i]));
  const run = () => tf.tidy(() => compute(...tensors));
  return {
    threads: 1,
    async runBatch(count) {
      for (let i = 0; i < count; i++) run().dispose();
      if (!onGpu) return;
      const backend = tf.backend();
      backend.ensureCommandEncoderReady();
      backend.endComputePassEncoder();
      backend.submitQueue();
      await backend.queue.onSubmittedWorkDone();
    },
    sample: async () => pick(await run().data(), indices),
  };
}
