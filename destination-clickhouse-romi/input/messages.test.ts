import fc from "fast-check";
import { expect, it } from "vitest";
import { messageReader } from "./messages.ts";

const tricky = fc.string({
  unit: fc.constantFrom('"data":{', "}", "}}}", "{", '"', "\\", "\n", "я", "a"),
  maxLength: 4,
});
const row = fc.dictionary(tricky, fc.oneof(tricky, fc.array(fc.nat(9), { maxLength: 2 })), { maxKeys: 3 });
const shuffled = (entries) => fc.shuffledSubarray(entries, { minLength: entries.length }).map(Object.fromEntries);
const record = fc
  .record(
    {
      stream: fc.constantFrom("a", 'b"data":{'),
      data: row,
      namespace: fc.constant("n"),
      meta: fc.constant({ changes: [] }),
    },
    { requiredKeys: ["stream", "data"] },
  )
  .chain((fields) => fc.oneof(fc.constant({ ...fields }), shuffled(Object.entries(fields))))
  .chain((fields) =>
    shuffled([
      ["type", "RECORD"],
      ["record", fields],
    ]),
  );
const other = row.map((data) => ({ type: "STATE", state: { data } }));
const line = fc
  .tuple(fc.oneof(record, record, other), fc.boolean())
  .map(([message, spaced]) =>
    spaced ? `${JSON.stringify(message, null, 1).replaceAll("\n", "")}\r\n` : `${JSON.stringify(message)}\n`,
  );

function read(lines) {
  const block = Buffer.from(lines.join(""));
  return messageReader()(block).flatMap((found) => {
    if (!("bounds" in found)) return found.text;
    return Array.from({ length: found.bounds.length / 2 }, (_, n) => ({
      ...found.stream,
      data: JSON.parse(block.toString("utf8", found.bounds[2 * n], found.bounds[2 * n + 1] + 1)),
    }));
  });
}

it("finds the same streams and rows as a JSON parser, however the lines are spelled", () => {
  const obvious = (text) => {
    const { record } = JSON.parse(text);
    return record ? { name: record.stream, namespace: record.namespace, data: record.data } : text;
  };
  fc.assert(
    fc.property(
      fc.array(line, { maxLength: 8 }),
      (lines) => void expect(read([...lines, ...lines])).toEqual([...lines, ...lines].map(obvious)),
    ),
    { seed: 1, numRuns: 150 },
  );
});

it("does not take a later key that also ends in braces for a part of the row", () => {
  const start = '{"type":"RECORD","record":{"stream":"a","data":{"x":1}';
  expect(read([`${start}}}\n`, `${start},"namespace":"n","meta":{}}}\n`])).toEqual([
    { name: "a", data: { x: 1 } },
    { name: "a", namespace: "n", data: { x: 1 } },
  ]);
});
