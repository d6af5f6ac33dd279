// What Linux shows of its GPUs and drivers. Dawn is slow to load, and where it finds no driver it writes warnings that
// cannot be switched off, so it is not asked when WebGPU is optional and plainly absent.
import { existsSync } from "node:fs";
import { join } from "node:path";

type Environment = Readonly<Record<string, string | undefined>>;

/** The files through which Vulkan drivers reach their hardware. */
const GPU_FILES = ["dri", "nvidiactl", "nvhost-gpu", "nvgpu", "dxg", "mali0", "kgsl-3d0"].map((name) => `/dev/${name}`);

const DRIVER_VARIABLES = ["VK_DRIVER_FILES", "VK_ADD_DRIVER_FILES", "VK_ICD_FILENAMES"];

export function lacksGpu(): boolean {
  return process.platform === "linux" && !GPU_FILES.some(existsSync);
}

/** There is no GPU, and no software driver either in the places where Vulkan's loader looks for one. */
export function lacksAdapter(env: Environment): boolean {
  if (!lacksGpu() || DRIVER_VARIABLES.some((name) => env[name])) return false;
  const searchPath = [
    env.XDG_CONFIG_HOME || `${env.HOME}/.config`,
    env.XDG_CONFIG_DIRS || "/etc/xdg",
    "/etc:/usr/local/etc",
    env.XDG_DATA_HOME || `${env.HOME}/.local/share`,
    env.XDG_DATA_DIRS || "/usr/local/share:/usr/share",
  ].join(":");
  return !searchPath.split(":").some((folder) => existsSync(join(folder, "vulkan/icd.d")));
}
