// A server that shares no code with the simulator, and does as little as Direct's reference lets it.
import { expect, it } from "vitest";
import { json } from "#simulator/http";
import { shop, TABLE, WEEK } from "./setting.ts";

const AD = { CampaignId: "1", AdGroupId: "2", AdId: "1842497672419288605", CriterionType: "KEYWORD" };
const ROWS = [
  { ...AD, Date: WEEK[6], Criterion: "bike -used", Cost: "10.50", Clicks: "1" },
  { CampaignId: "3", Date: WEEK[5], CampaignUrlPath: "https://сайт.рф/?utm_term={keyword}", Cost: "2.00" },
  { ...AD, Date: WEEK[5], Criterion: 'a "b', Cost: "0.01", Impressions: "7" },
  { ...AD, CampaignId: "4", AdGroupId: "5", Date: WEEK[6], Criterion: "moved", Cost: "3.00" },
];
const OBJECTS = {
  clients: '{"Clients":[{"Login":"velo-shop","Currency":"RUB"}]}',
  campaigns: "{}",
  adgroups: '{"AdGroups":[{"Id":2}]}',
  ads: `{"Ads":[{"Id":${AD.AdId},"ResponsiveAd":{"Href":"https://a.ru/?utm_campaign={campaign_id}&utm_term={keyword}"}}]}`,
};

/** It answers at once, keeps its title, sorts nothing and puts the columns in an order of its own. */
function report(fields, summary) {
  const columns = [...new Set(["AdId", "CampaignUrlPath", ...fields.toReversed()])];
  const lines = ROWS.map((row) => columns.map((column) => row[column] ?? "--").join("\t"));
  return { status: 200, body: ['"a report"', columns.join("\t"), ...lines, summary].join("\n") };
}

async function served(summary) {
  const setting = await shop();
  const fault = { times: Number.POSITIVE_INFINITY, reply: undefined, match: undefined };
  fault.match = ({ url, body }) => {
    const objects = OBJECTS[url.pathname.split("/").at(-1)];
    fault.reply = objects ? json(200, `{"result":${objects}}`) : report(JSON.parse(body).params.FieldNames, summary);
    return true;
  };
  setting.server.faults.push(fault);
  return setting;
}

it("loads an unsorted report with bare objects, and an ad that is in two campaigns", async () => {
  const { sync, warehouse } = await served("Total rows: 4");
  expect((await sync()).errors).toEqual([]);
  const rows = await warehouse.query(
    `SELECT stats_day, utm_campaign, utm_term, toString(cost), clicks, impressions, ad_id FROM ${TABLE} ORDER BY cost`,
  );
  expect(rows.map(Object.values)).toEqual([
    [WEEK[5], "1", 'a "b', "0.01", "0", "7", AD.AdId],
    [WEEK[5], "", "{keyword}", "2", "0", "0", null],
    [WEEK[6], "4", "moved", "3", "0", "0", AD.AdId],
    [WEEK[6], "1", "bike", "10.5", "1", "0", AD.AdId],
  ]);
});

it("stores nothing of a report without its count of rows, which may have been cut", async () => {
  const { sync, stored } = await served("");
  expect((await sync()).errors.join()).toContain('before its last line, "Total rows"');
  expect(await stored()).toEqual([]);
});
