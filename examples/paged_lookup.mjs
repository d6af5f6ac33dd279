import { check, loadExample, openChosenDevice, random, sum, time } from "./support.mjs";

const program = loadExample("paged_lookup.tk");
const device = await openChosenDevice();

const [queries, pages, pageSize, ENTRIES] = [32_768, 128, 8192, 64];
const table = random(pages * pageSize);
const table_ptr = device.tensor(table);
const entry = (query, i) =>
  table[(query % pages) * pageSize + ((Math.floor(query / pages) * 131 + i * 977) % pageSize)];

for (const name of ["in_order", "by_page"]) {
  const out = device.zeros(queries, "fp32");
  await time(name, device, () =>
    device.launch(program.kernel(name), [queries / 256], { table_ptr, out_ptr: out, ENTRIES }),
  );
  await check(name, out, (query) => sum(ENTRIES, (i) => entry(query, i)));
}
await device.close();
