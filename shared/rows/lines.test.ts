import { expect, it } from "vitest";
import { lineBlocks } from "./lines.ts";

async function blocksOf(chunks, limit) {
  const blocks = [];
  for await (const block of lineBlocks(chunks, limit)) blocks.push(block.toString());
  return blocks;
}

it("gives whole lines wherever the input is split", async () => {
  const bytes = Buffer.from("один\n\nдва\tтри\nend");
  for (let a = 0; a <= bytes.length; a++) {
    for (let b = a; b <= bytes.length; b++) {
      const blocks = await blocksOf([bytes.subarray(0, a), bytes.subarray(a, b), bytes.subarray(b)]);
      expect(blocks.join("")).toBe(bytes.toString());
      expect(blocks.filter((block) => !block.endsWith("\n"))).toEqual(["end"]);
    }
  }
});

it("refuses a line past the limit without reading to its end", async () => {
  function* endless() {
    for (;;) yield Buffer.alloc(1024, "a");
  }
  await expect(blocksOf(endless(), 1024 * 1024)).rejects.toThrow("longer than the limit of 1 MiB");
});
