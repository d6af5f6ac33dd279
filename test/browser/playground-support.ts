import type { Page } from "playwright-core";
import { openPage, type PageOptions } from "../support/browser.js";
import { readProjectFile } from "../support/files.js";
import { startPlayground } from "../support/programs.js";

export const ADD = {
  source: readProjectFile("examples/add.tk"),
  kernel: "add",
  grid: "cdiv(n, BLOCK)",
  values: { BLOCK: "4", x_ptr: "arange:10", y_ptr: "ones:10", out_ptr: "zeros:10", n: "10" },
};

export async function openPlayground(fragment = "", options: PageOptions = {}): Promise<Page> {
  const [url, page] = await Promise.all([startPlayground(), openPage(options)]);
  await page.goto(url + fragment);
  return page;
}

/** Waits until an element with this text is there. */
export const see = (page: Page, selector: string, hasText: string | RegExp) =>
  page.locator(selector, { hasText }).first().waitFor();
export const sourceLine = (page: Page, hasText: string) => page.locator("#source .cm-line", { hasText });
// By role and whole name: pictures that arrive later carry the same words in their labels.
export const tab = (page: Page, name: string) => page.getByRole("tab", { name, exact: true });
export const field = (page: Page, name: string) => page.getByRole("textbox", { name, exact: true });
export const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
