import fc from "fast-check";
import { expect, it } from "vitest";
import { blockTags, linkTags } from "./utm.ts";

const shown = (tags) =>
  Object.fromEntries(
    Object.entries(tags).map(([tag, parts]) => [
      tag,
      parts.map((part) => (part.name ? `<${part.name}:${part.written}>` : part)).join(""),
    ]),
  );

it.each([
  ["https://a.ru/?utm_term=%D0%B2%D0%B5%D0%BB%D0%BE+shop%2B", { term: "вело shop+" }],
  ["https://a.ru/?utm_term=100%&utm_id=%zz%FF", { term: "100%", id: "%zz\ufffd" }],
  ["https://a.ru/?utm_term=вело+50%+%D0%B2", { term: "вело 50% в" }],
  ["https://a.ru/?UTM_Source=Ya&utm_source=second&xutm_id=1&utm_medium", { source: "Ya" }],
  ["https://a.ru/?utm_content=a=b?c#top?utm_term=x", { content: "a=b?c" }],
  ["https://a.ru/#/page?utm_term=x", {}],
  [
    "https://a.ru/?utm_content={position_type}.{Position}%7Bad_id%7D",
    { content: "<position_type:{position_type}>.<position:{Position}>{ad_id}" },
  ],
  ["https://a.ru/#bike#?utm_term=#a+bike#&utm_id=1#top", { term: "<#:a bike>", id: "1" }],
])("reads the link %s", (link, tags) => {
  expect(shown(linkTags(link))).toEqual(tags);
});

it("reads a block of URL parameters as people paste it", () => {
  expect(shown(blockTags(" ?utm_source=ya& utm_medium=&&\n"))).toEqual({ source: "ya", medium: "" });
});

it("gives back any text that was encoded into a link", () => {
  const roundTrip = fc.property(fc.string({ unit: "grapheme" }), (term) => {
    expect(shown(linkTags(`https://a.ru/?a=1&${new URLSearchParams({ utm_term: term })}#top`))).toEqual({ term });
  });
  fc.assert(roundTrip, { seed: 1 });
});
