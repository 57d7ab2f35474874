import { expect, it } from "vitest";
import { DAY } from "#shared/days/clock";
import { json } from "#simulator/http";
import { shop, TABLE, WEEK } from "./setting.ts";

async function distinct(warehouse, columns, where = "1") {
  const rows = await warehouse.query(
    `SELECT DISTINCT concatWithSeparator('|', ${columns}) v FROM ${TABLE} WHERE ${where} ORDER BY v`,
  );
  return rows.map(({ v }) => v);
}
const costReports = (direct) => direct.reports.filter(({ kind }) => kind === "cost");
const ALL = "utm_source, utm_medium, utm_campaign, utm_content, utm_term, utm_id";

it("rebuilds the tags of unified, text and Wizard campaigns", async () => {
  const { sync, warehouse } = await shop({ rowsPerDay: 49 });
  await sync();
  const tags = (where) => distinct(warehouse, ALL, where);
  // The campaign's block wins over the link, and the group's replaces the campaign's.
  expect(await tags("ad_id = 1842497672419288605")).toEqual(
    ["!горный велосипед 29", '"велосипед +для города"', "---autotargeting", "купить велосипед"].map(
      (term) => `yandex|cpc|бренд|1842497672419288605|${term}|700010001`,
    ),
  );
  expect(await tags("ad_id = 1842497672419288607 AND criterion LIKE 'купить%'")).toEqual([
    "yandex|cpc|бренд|57000100011.1842497672419288607|купить велосипед|",
  ]);
  expect(await distinct(warehouse, "utm_campaign, utm_content", "ad_id = 1842497672419288613")).toEqual([
    "kids|",
    "kids|хит продаж",
  ]);
  expect(await tags("ad_id IS NULL")).toEqual(["yandex|cpc|master|||"]);
});

it("keeps the cost of a deleted ad with the tags of its campaign, and says so", async () => {
  const { sync, warehouse, stored, truth, direct } = await shop({ urlPathKeepsQuery: false });
  direct.client().campaigns[2].groups[0].deleted = true;
  const { logs } = await sync();
  expect(await stored()).toEqual(truth());
  expect(await distinct(warehouse, "utm_campaign", "ad_id = 1842497672419288617")).toEqual(["бренд"]);
  expect(await distinct(warehouse, ALL, "ad_group_id = 57000100030 OR ad_id IS NULL")).toEqual(["|||||"]);
  expect(logs.join()).toContain("no longer returns 3 of the ads");
  expect(logs.join()).toMatch(/no utm_source and no utm_campaign.*Campaigns: 700010003, 700010004\./);
});

it("orders once more when macros need further fields, remembers them, and does not store them", async () => {
  const { sync, warehouse, stored, truth, direct, clock } = await shop();
  direct.client().campaigns[0].trackingParams =
    "utm_source={source_type}&utm_content={Device_Type}.{position}&utm_term={param2}";
  await sync();
  expect(await stored()).toEqual(truth());
  const tags = await distinct(warehouse, "utm_source, utm_content, utm_term", "ad_group_id = 57000100010");
  expect(
    tags.filter((text) => !/^(search|context)\|(desktop|mobile|tablet)\.\{position\}\|(a&b)?$/.test(text)),
  ).toEqual([]);
  expect(tags.join()).toContain("a&b");
  clock.advance(DAY);
  await sync();
  expect(costReports(direct).map(({ fields }) => fields.includes("Device"))).toEqual([false, true, true]);
  expect(Object.keys((await warehouse.query(`SELECT * FROM ${TABLE} LIMIT 1`))[0])).not.toContain("device");
});

it("gives a day the same tags when earlier reports and days had only some of its ads and keywords", async () => {
  const day = "2026-04-18";
  async function tagsAfter(start_date, others) {
    const { sync, warehouse, direct } = await shop({ ads: 200, rowsPerDay: (each) => (each === day ? 900 : others) });
    for (const campaign of direct.client().campaigns) campaign.trackingParams = "utm_id={ad_id}&utm_term={param1}";
    await sync({ start_date });
    expect(new Set(direct.lookedUp("keywords")).size).toBe(direct.lookedUp("keywords").length);
    return distinct(warehouse, `${ALL}, toString(ifNull(criterion_id, 0))`, `stats_day = '${day}'`);
  }
  const alone = await tagsAfter(day, 0);
  expect(alone.join()).toContain("хит продаж");
  expect(await tagsAfter("2026-04-15", 200)).toEqual(alone);
});

it.each([[[]], [["Criteria"]]])("fills {keyword} with the fields %j", async (fields) => {
  const { sync, warehouse } = await shop();
  await sync({ fields });
  expect(await distinct(warehouse, "utm_term")).toContain("купить велосипед");
});

it("lays a campaign's own tags over the global ones, tag by tag, and orders nothing for a macro they hide", async () => {
  const { sync, warehouse, direct } = await shop();
  direct.client().campaigns[0].trackingParams = "utm_source={source}&utm_campaign=own";
  await sync({
    utm: { source: "ya+100%25", medium: "ppc" },
    campaign_utm: [{ campaign_id: 700010004, medium: "auto", campaign: "c{campaign_id}" }],
  });
  expect(
    await distinct(warehouse, "utm_source, utm_medium, utm_campaign", "ad_group_id = 57000100010 OR ad_id IS NULL"),
  ).toEqual(["ya+100%25|auto|c700010004", "ya+100%25|ppc|own"]);
  expect(costReports(direct)).toHaveLength(1);
});

it.each(["campaigns", "adgroups", "ads", "keywords"])(
  "stores no day while the look-up of %s fails",
  async (service) => {
    const { sync, stored, truth, server } = await shop();
    const reply = json(200, { error: { error_code: 1000, request_id: "6414567394545914101" } });
    server.faults.push({ match: new RegExp(`/${service}$`), times: 99, reply });
    const oneDay = { start_date: WEEK[6] };
    expect((await sync(oneDay)).errors.join()).toContain("request id 6414567394545914101");
    expect(await stored()).toEqual([]);
    server.faults.length = 0;
    await sync(oneDay);
    expect(await stored()).toEqual(truth([WEEK[6]]));
  },
);

it.each([
  [3500, ["SmartCampaign"]],
  [4000, ["DynamicTextCampaign", "SmartCampaign", "CpmVideoAdBuilderAd"]],
])("keeps its tags when Direct answers %i for the withdrawn types %j", async (withdrawnCode, withdrawnTypes) => {
  const { sync, warehouse } = await shop({ withdrawnCode, withdrawnTypes });
  expect((await sync()).errors).toEqual([]);
  expect(await distinct(warehouse, "utm_campaign")).toEqual(["kids", "master", "бренд", "горные"]);
});

it("fills a keyword's {retargeting_id} and Latin names, and names once each tag that may differ from a click's", async () => {
  const { sync, warehouse, direct } = await shop();
  const [latin, cyrillic, , wizard] = direct.client().campaigns;
  const trackingParams = "utm_campaign={campaign_name_lat}&utm_content={phrase_id}_{retargeting_id}&utm_id={position}";
  Object.assign(latin, { name: "Brand_Search", trackingParams });
  Object.assign(cyrillic, { name: "Сети Щёлково", trackingParams });
  wizard.href += "&utm_term={keyword}";
  const { logs } = await sync({ start_date: "2026-04-01" });
  expect(
    await distinct(warehouse, "utm_campaign, utm_content", "criterion_id IN (570001000100, 570001000200)"),
  ).toEqual(["Brand_Search|570001000100_570001000100", "Seti Shchelkovo|570001000200_570001000200"]);
  expect(logs.filter((line) => line.includes("Campaigns:"))).toEqual([
    expect.stringMatching(/^\{position\} in utm_id stays as written.* 700010001, 700010002\.$/),
    expect.stringMatching(/^\{campaign_name_lat\} in utm_campaign is a guess.*"campaign_utm".*: 700010002\.$/),
    expect.stringMatching(/^\{keyword\} in utm_term .*Wizard.*: 700010004\.$/),
  ]);
});
