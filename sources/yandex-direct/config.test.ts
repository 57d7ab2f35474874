import { expect, it } from "vitest";
import { yandexDirect } from "./source.ts";

const prepare = (settings) =>
  yandexDirect.prepare({ access_token: "token", connection_id: 7, login: "acme", ...settings });

it.each([
  [{ fields: ["click_type"] }, /ClickType.*Impressions/],
  [{ fields: "Device, Month" }, /Month.*Date/],
  [{ fields: ["Criterion", "CriteriaId"] }, /Criterion and CriteriaId/],
  [{ extra_fields: "Criteria" }, /extra_fields can't give both Criterion and Criteria/],
  [{ fields: ["Query"] }, /search_queries to "extra_tables"/],
  [{ extra_tables: ["placement"] }, /Did you mean "placements"/],
  [{ fields: ["CampainId"] }, /Did you mean "CampaignId"/],
  [{ attribution_models: ["AUTO"] }, /only with goals/],
  [{ vat: { rate: 22 } }, /rate but no mode/],
  [{ vat: { mode: "add", rate: 16.667 } }, /at most two decimals/],
  [{ vat: { mode: "add", rate: 0.22 } }, /ambiguous.*write 22/],
  [{ convert_to: ["USB"] }, /currency code/],
  [{ campaign_utm: [{ campaign_id: 1 }, { campaign_id: "1" }] }, /campaign 1 twice/],
  [{ login: "acme\r\nX: y" }, /Yandex login/],
])("refuses %j", (settings, message) => {
  expect(() => prepare(settings)).toThrow(message);
});

it.each([
  ["Acme.Shop@YA.ru", "acme-shop"],
  ["Ivan.P@acme.ru", "ivan.p@acme.ru"],
])("asks for the login %s as %s", (login, asked) => {
  expect(prepare({ login }).config.login).toBe(asked);
});

it("takes groups that Airbyte's form sends half filled", () => {
  const { tables } = prepare({
    vat: { mode: "none" },
    utm: { source: "" },
    goals: [],
    attribution_models: [],
    rates: {},
  });
  expect(tables).toEqual(prepare({}).tables);
});

it("says of each amount whether it holds VAT", () => {
  const meanings = (mode) =>
    prepare({ vat: { mode }, fields: ["AvgCpc", "Profit", "Ctr"] }).tables[0].layout.columns.flatMap(
      ({ name, meaning }) => (meaning ? `${name} ${meaning}` : []),
    );
  expect(meanings("add")).toEqual(["cost with VAT", "avg_cpc with VAT", "profit without VAT"]);
  expect(meanings("subtract")).toEqual(["cost without VAT", "avg_cpc without VAT", "profit with VAT"]);
});
