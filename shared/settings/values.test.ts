import { expect, it } from "vitest";
import { sourceSettings } from "../source/settings.ts";
import { secretsOf, specOf } from "./form.ts";
import { choice, digits, list, parseSettings } from "./values.ts";

const settings = sourceSettings(
  { formTitle: "Test", scopes: ["read"], apiUrl: "http://127.0.0.1", lookbackDays: 3, checkDays: 30, windowDays: 7 },
  { fields: list(choice(["CampaignId", "AdId"]), 5).default(["AdId"]), goals: list(digits(), 5).optional() },
);
const parse = (more) => parseSettings(settings, { access_token: "token", connection_id: 1, ...more });

it("reads a config as people type it", () => {
  const typed = {
    access_token: " OAuth y0_abc\r\n",
    connection_id: " 276",
    "Start-Date": "31.12.2026",
    paused: "No",
    lookback_days: null,
    fields: "campaign_id, adid, AdId",
    goals: 20002,
    reload: { delete: "nothing", from: "" },
    api_url: "http://127.0.0.1:8080/",
  };
  expect(parse(typed)).toEqual({
    access_token: "y0_abc",
    connection_id: 276,
    start_date: "2026-12-31",
    paused: false,
    lookback_days: 3,
    check_days: 30,
    max_wait_minutes: 180,
    fields: ["CampaignId", "AdId"],
    goals: ["20002"],
    api_url: "http://127.0.0.1:8080",
  });
});

it.each([
  [{ lookbak_days: 3 }, 'has no key "lookbak_days". Did you mean "lookback_days"?'],
  [{ fields: ["CampainId"] }, 'fields[0] can\'t be "CampainId". Did you mean "CampaignId"?'],
  [{ access_token: "" }, "access_token is missing"],
  [{ connection_id: "1.5" }, "connection_id must be a whole number"],
  [{ Connection_ID: 2 }, "connection_id is given twice"],
  [{ start_date: "01/02/2026" }, "start_date must be a real date"],
  [{ goals: [2 ** 60] }, "Put a long one in quotes"],
  [{ reload: { from: "2026-02-01", to: "2026-01-01" } }, "Swap the two dates"],
  [{ reload: { delete: "table" } }, 'reload needs both "from" and "to"'],
  [{ reload: { from: "2001-01-01", to: "2026-01-01" } }, "over 3660 days"],
])("names the cause and cure for %j", (typed, message) => {
  expect(() => parse(typed)).toThrow(message);
});

it("makes a form with defaults, order, groups and masked secrets", () => {
  const form = specOf(settings).connectionSpecification;
  expect(form).toMatchObject({
    title: "Test",
    required: ["access_token", "connection_id"],
    properties: {
      access_token: { type: "string", airbyte_secret: true, order: 0, group: "account" },
      fields: { default: ["AdId"], items: { enum: ["CampaignId", "AdId"] } },
      start_date: { format: "date" },
      reload: { type: "object", properties: { delete: { default: "nothing" } } },
    },
  });
  expect(secretsOf(form, parse({}))).toEqual(["token"]);
});
