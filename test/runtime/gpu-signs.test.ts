import { expect, test, vi } from "vitest";
import { host } from "#host";
import { lacksAdapter } from "../../src/node/gpu-signs.js";
import { addFlags, enterFolder, tilec } from "../cli/support.js";

/** The machine's devices and drivers are only those in this set. */
const present = vi.hoisted(() => new Set<string>());
vi.mock("node:fs", async (original) => {
  const fs = await original();
  const existsSync = (path) => (/^\/dev\/|icd\.d$/.test(path) ? present.has(path) : fs.existsSync(path));
  return { ...fs, existsSync };
});

const onLinux = test.runIf(process.platform === "linux");

onLinux.each([
  [{}, "", true],
  [{}, "/dev/dri", false],
  [{}, "/usr/share/vulkan/icd.d", false],
  [{ HOME: "/me" }, "/me/.local/share/vulkan/icd.d", false],
  [{ XDG_DATA_DIRS: "/a:/b" }, "/b/vulkan/icd.d", false],
  [{ VK_DRIVER_FILES: "driver.json" }, "", false],
])("with %j and '%s', that there is no adapter is %s", (env, path, expected) => {
  present.clear();
  present.add(path);
  expect(lacksAdapter(env)).toBe(expected);
});

onLinux("check leaves Dawn alone where there is no driver, unless WebGPU is asked for", async () => {
  present.clear();
  enterFolder();
  const loadWebGpu = vi.spyOn(host, "loadWebGpu").mockResolvedValue({ requestAdapter: async () => null });
  const check = `check add.tk --grid 1 ${addFlags(4, 4)}`;
  expect(await tilec(check)).toMatchObject({ status: 0, stdout: expect.stringMatching(/webgpu +skipped .*no GPU/) });
  expect(loadWebGpu).not.toHaveBeenCalled();
  expect(await tilec(`${check} --target webgpu`)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("no adapter"),
  });
});
