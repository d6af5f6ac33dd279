import { expect, test } from "vitest";
import { decodeLink, encodeLink } from "../../playground/page/link.js";

const SKETCH = { source: "# é\n", kernel: "add", grid: "3", values: { BLOCK: "4" } };

test("a link of the first format still opens", async () => {
  const kept =
    "#v1.eJyrVirOLy1KTlWyUlJWOLwyJk9JRyk7tSgvNUfJSikxJUVJRym9KDNFyUrJWElHqSwxpzS1WMmqWsnJx9_ZW8lKyUSpthYA7GUUtw";
  expect(await decodeLink(kept)).toEqual(SKETCH);
});

test.each([
  ["another shape", { ...SKETCH, source: 5 }],
  ["no object", null],
  ["far more than any kernel", { ...SKETCH, source: " ".repeat(5_000_000) }],
])("a link that holds %s is refused", async (_, content) => {
  expect(await decodeLink(encodeLink(content))).toBeUndefined();
});
