import { check, loadExample, openChosenDevice, random, sum, time } from "./support.mjs";

const program = loadExample("paged_forall.tk");
const device = await openChosenDevice();

const [queries, pages, size, entries] = [32_768, 128, 8192, 64];
const values = random(pages * size);
const args = { table: device.tensor(values).reshape([pages, size]), queries, entries };
const total = (q) => sum(entries, (i) => values[(q % pages) * size + ((Math.floor(q / pages) * 131 + i * 977) % size)]);

for (const name of ["in_order", "by_page"]) {
  const call = () => device.call(program.kernel(name), args);
  await time(name, device, async () => (await call()).dispose());
  await check(name, await call(), total);
}
await device.close();
