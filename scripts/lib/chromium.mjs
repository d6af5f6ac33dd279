import { existsSync } from "node:fs";
import { join } from "node:path";
import { attempt, findOnPath } from "./process.mjs";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];
const USUAL_PLACES = [
  "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
  "/Applications/Chromium.app/Contents/MacOS/Chromium",
  join(process.env.PROGRAMFILES ?? "", "Google/Chrome/Application/chrome.exe"),
  join(process.env["PROGRAMFILES(X86)"] ?? "", "Microsoft/Edge/Application/msedge.exe"),
];

/** The path of a Chromium-based browser: the one that CHROMIUM names, or else an installed one. */
export function findChromium() {
  return process.env.CHROMIUM ?? findOnPath(NAMES) ?? USUAL_PLACES.find(existsSync);
}

/** Installs Debian's Chromium. This changes the system, so it is only for a throwaway machine. */
export function installChromium() {
  if (process.getuid?.() !== 0 || !findOnPath(["apt-get"])) return undefined;
  console.log("Installing Chromium");
  const env = { ...process.env, DEBIAN_FRONTEND: "noninteractive" };
  attempt("apt-get", ["update", "-qq"]);
  attempt("apt-get", ["install", "-qq", "-y", "--no-install-recommends", "chromium"], {
    env,
    stdio: ["ignore", "ignore", "inherit"],
  });
  return findChromium();
}
