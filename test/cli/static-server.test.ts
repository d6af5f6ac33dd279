import { request } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { serveFolder } from "../../src/cli/static-server.js";
import { scratchFolder } from "../support/files.js";

async function serve() {
  const folder = scratchFolder({
    "site/index.html": "<p>page</p>",
    "site/page.js": "export {}",
    "site/inner/deep.js": "deep",
    "outside.js": "outside",
  });
  const server = await serveFolder(join(folder, "site"), 0);
  onTestFinished(() => server.close());
  // Unlike fetch, this sends the path as it is written.
  const statusOf = (options) =>
    new Promise((resolve, reject) => {
      request(server.url, options, (response) => resolve(response.resume().statusCode))
        .on("error", reject)
        .end();
    });
  return { url: server.url, statusOf };
}

test("serves its files on loopback, isolated so that threads work", async () => {
  const { url } = await serve();
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/$/);
  const page = await fetch(url);
  expect(await page.text()).toBe("<p>page</p>");
  expect(page.headers.get("cross-origin-opener-policy")).toBe("same-origin");
  expect(page.headers.get("cross-origin-embedder-policy")).toBe("require-corp");
  expect((await fetch(`${url}page.js?v=1`)).headers.get("content-type")).toContain("text/javascript");
});

test.each([
  "/../outside.js",
  "/%2e%2e/outside.js",
  "/..%5coutside.js",
  "/inner/deep.js",
  "/inner",
  "/%",
  "/nothing.js",
])("has no file at %s", async (path) => {
  const { statusOf } = await serve();
  expect(await statusOf({ path })).toBe(404);
});

test("refuses other methods, and requests that call it by another name", async () => {
  const { statusOf } = await serve();
  expect(await statusOf({ method: "POST" })).toBe(405);
  expect(await statusOf({ headers: { host: "other.invalid" } })).toBe(403);
  expect(await statusOf({ headers: { host: "localhost:1" } })).toBe(200);
});
