import { type BareDevice, readTensors } from "tilec";
import { createDecoder, type Kernels } from "./decoder";

type Target = "auto" | "wasm" | "webgpu";

interface Backend {
  readonly device: BareDevice;
  readonly kernels: Kernels;
  /** Once the kernels have run. */
  finish(): string;
}

const NEWLINE = 10;

const find = <E extends HTMLElement>(selector: string) => document.querySelector(selector) as E;
const [form, link] = [find<HTMLFormElement>("form"), find<HTMLAnchorElement>("a")];
const [button, output, status] = [find<HTMLButtonElement>("button"), find("output"), find("#status")];

const BACKENDS: Record<string, (target: Target) => Promise<Backend>> = {
  /** Compiled with the application, so the compiler is not even fetched. */
  async recorded(target) {
    const kernels = await import("../recording.json?kernels");
    return { device: await kernels.openDevice(target), kernels, finish: () => "from the recording" };
  },

  /** Compiled in a worker for whatever is launched, and kept for the next visit. */
  async compiled(target) {
    const kernels = await import("./kernels.py?jit");
    const device = await kernels.openDevice(target, { persist: true });
    function finish(): string {
      link.href = `data:application/json,${encodeURIComponent(device.saveRecording())}`;
      link.hidden = false;
      return `${device.cacheStats().misses} kernels compiled`;
    }
    return { device, kernels, finish };
  },
};

async function continuePrompt({ prompt, kernels: kind, target }: Record<string, string>): Promise<string> {
  const { device, kernels, finish } = await BACKENDS[kind](target as Target);
  try {
    const weights = readTensors(device, await (await fetch("model.safetensors")).arrayBuffer());
    const decode = await createDecoder(device, kernels, weights);
    output.textContent = prompt;
    for await (const token of decode(new TextEncoder().encode(prompt))) {
      if (token === NEWLINE) break;
      output.textContent += String.fromCharCode(token);
    }
    return `Done on ${device.target}, ${finish()}.`;
  } finally {
    await device.close();
  }
}

form.onsubmit = async (event) => {
  event.preventDefault();
  button.disabled = true;
  status.textContent = "Working...";
  status.textContent = await continuePrompt(Object.fromEntries(new FormData(form)) as Record<string, string>).catch(
    String,
  );
  button.disabled = false;
};
