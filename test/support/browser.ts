import { type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { expect, onTestFinished } from "vitest";
import { findChromium } from "../../scripts/lib/chromium.mjs";

export interface PageOptions extends BrowserContextOptions {
  /** Gives the browser a WebGPU adapter: its own SwiftShader. */
  readonly webgpu?: boolean;
}

const SWIFTSHADER = ["--enable-unsafe-webgpu", "--use-webgpu-adapter=swiftshader"];

/** A page in a new headless Chromium, for the current test. An uncaught error in the page fails that test. */
export async function openPage({ webgpu, ...options }: PageOptions = {}): Promise<Page> {
  // The driver that Node's Dawn uses is not the browser's business.
  const { VK_DRIVER_FILES: _, ...env } = process.env;
  const args = webgpu ? SWIFTSHADER : ["--disable-features=WebGPUService", "--disable-gpu"];
  const browser = await chromium.launch({ executablePath: findChromium(), args, env });
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, ...options });
  page.setDefaultTimeout(90_000);
  const errors: Error[] = [];
  page.on("pageerror", (error) => errors.push(error));
  onTestFinished(async () => {
    await browser.close();
    expect(errors).toEqual([]);
  });
  return page;
}
