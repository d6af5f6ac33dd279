// `npm run wheel [-- FOLDER]` writes the Python package as a wheel, with the built compiler inside it.
import { createHash } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve, sep } from "node:path";
import { zipSync } from "fflate";
import { root } from "./lib/process.mjs";

const read = (path) => readFileSync(join(root, path));
const { name, version, description } = JSON.parse(read("package.json"));
const info = `${name}-${version}.dist-info`;

const sources = readdirSync(join(root, "python/tilec"), { recursive: true })
  .map((path) => path.replaceAll(sep, "/"))
  .filter((path) => /\.py$|^py\.typed$/.test(path));
// V8's bytecode stays out, as it suits one Node on one platform.
const COMPILER = [
  "package.json",
  "bin/package.json",
  "bin/load.js",
  "bin/tilec.js",
  "dist/cli/main.js",
  "dist/THIRD-PARTY-LICENSES.txt",
];

const lines = (...texts) => Buffer.from(texts.map((text) => `${text}\n`).join(""));
const files = {
  ...Object.fromEntries(sources.map((path) => [`tilec/${path}`, read(`python/tilec/${path}`)])),
  ...Object.fromEntries(COMPILER.map((path) => [`tilec/compiler/${path}`, read(path)])),
  [`${info}/METADATA`]: lines(
    "Metadata-Version: 2.1",
    `Name: ${name}`,
    `Version: ${version}`,
    `Summary: ${description}`,
    "Requires-Python: >=3.9",
    "Requires-External: node (>=20)",
    "Description-Content-Type: text/markdown",
    "",
    read("docs/python.md"),
  ),
  [`${info}/WHEEL`]: lines("Wheel-Version: 1.0", `Generator: ${name}`, "Root-Is-Purelib: true", "Tag: py3-none-any"),
  [`${info}/entry_points.txt`]: lines("[pytest11]", "tilec = tilec.pytest_plugin"),
};
const recordOf = ([path, bytes]) =>
  `${path},sha256=${createHash("sha256").update(bytes).digest("base64url")},${bytes.length}`;
files[`${info}/RECORD`] = lines(...Object.entries(files).map(recordOf), `${info}/RECORD,,`);

const wheel = resolve(process.argv[2] ?? ".", `${name}-${version}-py3-none-any.whl`);
writeFileSync(wheel, zipSync(files));
console.log(wheel);
