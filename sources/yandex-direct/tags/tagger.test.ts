import fc from "fast-check";
import { expect, it } from "vitest";
import { blockOf } from "#shared/rows/cells";
import { JsonBytes } from "#shared/rows/json-bytes";
import { writeTexts } from "#shared/rows/text-template";
import { Row } from "../report/cells.ts";
import { Tagger } from "./tagger.ts";

const HEADINGS = ["Date", "CampaignId", "AdGroupId", "AdId", "CampaignUrlPath", "CampaignName", "Device"];
const NAMES = ["source", "medium", "campaign"];

const text = fc.string({ unit: fc.constantFrom(...'aя😀"\\%&=+ ?$'), maxLength: 4 });
const macro = fc.constantFrom("{campaign_id}", "{AD_ID}", "{campaign_name}", "{device_type}", "{position}");
const value = fc.array(fc.oneof(text, macro), { maxLength: 3 });
const layer = fc.dictionary(fc.constantFrom(...NAMES), value);

const query = (tags) =>
  Object.entries(tags)
    .map(
      ([tag, parts]) =>
        `utm_${tag}=${parts.map((part) => (part[0] === "{" ? part : encodeURIComponent(part))).join("")}`,
    )
    .join("&");
const typed = (tags) => Object.fromEntries(Object.entries(tags).map(([tag, parts]) => [tag, parts.join("")]));

it("takes each tag from the layer that wins, and fills its macros", async () => {
  const layers = fc.record({ link: layer, campaign: layer, group: layer, all: layer, own: layer });
  const property = fc.asyncProperty(layers, text, async ({ link, campaign, group, all, own }, name) => {
    const texts = { ads: `https://a.ru/?${query(link)}`, campaigns: query(campaign), adgroups: query(group) };
    const objects = { texts: async (service, ids) => new Map([...ids].map((id) => [id, texts[service]])) };
    const tagger = new Tagger(HEADINGS, objects, {
      utm: typed(all),
      campaign_utm: [{ campaign_id: "1", ...typed(own) }],
    });
    const block = blockOf(Buffer.from(`2026-01-01\t1\t2\t3\t--\t${name}\tMOBILE\n`));
    await tagger.prepare([block], () => {});
    const [row, out] = [new Row(HEADINGS), new JsonBytes()];
    row.read(block, 0);
    writeTexts(tagger.templateOf(row), row, out);
    const written = JSON.parse(`{${out.take().subarray(1)}}`);

    const winners = { ...link, ...(query(group) ? group : campaign), ...all, ...own };
    const filled = { "{campaign_id}": "1", "{AD_ID}": "3", "{campaign_name}": name, "{device_type}": "mobile" };
    for (const tag of NAMES) {
      expect(written[`utm_${tag}`]).toBe((winners[tag] ?? []).map((part) => filled[part] ?? part).join(""));
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});
