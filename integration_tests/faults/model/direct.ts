import { SHOP } from "#simulator/shop";
import { yandexDirect } from "#sources/yandex-direct/source";
import { type MakeSubject, moscowToday, type Row, shifted } from "./subject.ts";

const FIELDS = ["CampaignId", "CampaignName"];

/** As ClickHouse prints a decimal. */
const decimal = (micros: bigint): string =>
  `${micros / 1_000_000n}.${String(micros % 1_000_000n).padStart(6, "0")}`.replace(/\.?0+$/, "");

/** With so few rows a day, each campaign has one, and its totals are that row. */
export const direct: MakeSubject = ({ direct, rates, url }, random, now) => {
  const emptyDays = new Set<string>();
  const usual = { rowsPerDay: (day: string) => (emptyDays.has(day) ? 0 : 3), buildMs: 0, foreignReports: 0 };
  const paid = random.pick(["openexchangerates", "oanda", undefined, undefined] as const);
  const keys = {
    ...(paid === "openexchangerates" && { openexchangerates_app_id: rates.settings.openExchangeRatesKey }),
    ...(paid === "oanda" && { oanda_api_key: rates.settings.oandaKey }),
  };
  const providers = paid ? [paid, "cbr" as const] : ["cbr" as const];
  for (const campaign of direct.client().campaigns) {
    campaign.href = `https://shop.example/?utm_campaign=c${campaign.id}`;
    campaign.trackingParams = `utm_campaign=c${campaign.id}`;
    for (const group of campaign.groups) group.trackingParams = null;
  }
  const config = {
    access_token: SHOP.token,
    connection_id: 1,
    api_url: url,
    login: SHOP.login,
    lookback_days: 7,
    fields: FIELDS,
    vat: { mode: random.pick(["none", "add"]) },
    convert_to: random.pick([[], ["USD"], ["USD"]]),
    rates: { ...keys, openexchangerates_url: url, oanda_url: url, cbr_url: url },
  };

  function rows(day: string, provider?: (typeof providers)[number]): Row[] {
    const percent = config.vat.mode === "none" ? 100n : day < "2026-01-01" ? 120n : 122n;
    return direct.client().campaigns.flatMap(({ id, name }) => {
      const { cost, clicks, impressions } = direct.totals(SHOP.login, day, id);
      const gross = (cost * percent) / 100n;
      const cost_converted_usd = provider && decimal(rates.convert(provider, gross, "RUB", "USD", day));
      const row = {
        campaign_id: id,
        campaign_name: name,
        cost: decimal(gross),
        cost_converted_usd,
      };
      return impressions > 0 ? { ...row, clicks, impressions } : [];
    });
  }

  const tags = new Map<string, string>();
  let links = 0;
  let isNarrowed = false;
  let alwaysConverted = config.convert_to.length > 0;
  return {
    source: yandexDirect,
    config,
    secrets: [SHOP.token, ...Object.values(keys)],
    windowDays: 7,
    lagDays: 0,
    tables: [
      {
        name: "yd_velo_shop_1",
        kind: "partitioned",
        dayColumn: "stats_day",
        columns: ["campaign_id", "campaign_name", "cost", "cost_converted_usd", "clicks", "impressions"],
        newest: () => shifted(moscowToday(now()), -1),
        settlesAfter: () => config.lookback_days - 1,
        forms: (day) => [...providers.map((provider) => rows(day, provider)), ...(alwaysConverted ? [] : [rows(day)])],
        totals(day) {
          const { impressions, clicks, cost } = direct.totals(SHOP.login, day);
          return { main: [impressions, clicks, Number(cost)] };
        },
        hasOtherColumns: (stored) =>
          stored.some(
            (row) =>
              (row.cost_converted_usd && config.convert_to.length === 0) ||
              (row.ad_id && !config.fields.includes("AdId")),
          ),
        tag: { column: "utm_campaign", key: "campaign_id", now: (id) => tags.get(id) ?? `c${id}` },
      },
    ],
    revise(day) {
      const change = random.pick(["recount", "recount", "refund", "charge"] as const);
      direct.revise(SHOP.login, day, change);
      if (emptyDays.delete(day) || random.chance(0.8)) return `a ${change}`;
      emptyDays.add(day);
      return "no rows";
    },
    reviseAll() {
      if (random.chance(0.15)) {
        direct.restate(SHOP.login);
        return "Yandex restates every day";
      }
      if (random.chance(isNarrowed ? 0.5 : 0.2)) {
        isNarrowed = !isNarrowed;
        direct.narrowRights(SHOP.login, isNarrowed ? 1 : Number.POSITIVE_INFINITY);
        return `the token sees ${isNarrowed ? "one campaign" : "all campaigns again"}`;
      }
      const { id } = random.pick(direct.client().campaigns.slice(0, 3));
      tags.set(id, `link${++links}`);
      direct.changeLink(SHOP.login, `link${links}`, id);
      return `the link of campaign ${id} changes`;
    },
    answerShort(days) {
      const keep = random.pick(["nothing", "one campaign"] as const);
      direct.shortAnswers.push({ keep, day: days, times: Number.POSITIVE_INFINITY });
      return { what: `reports with ${keep}`, totalsAreRight: true };
    },
    change() {
      if (random.chance(0.4)) {
        config.vat = { mode: config.vat.mode === "add" ? "none" : "add" };
        return { what: `vat ${config.vat.mode}`, emptiesTable: true };
      }
      alwaysConverted = false;
      config.convert_to = config.convert_to.length > 0 ? [] : ["USD"];
      config.fields = random.pick([FIELDS, [...FIELDS, "AdId"]]);
      return { what: `convert_to [${config.convert_to}], fields ${config.fields}` };
    },
    troubles: {
      "a bad cell"() {
        const bad = random.int(0, 8);
        direct.settings.corrupt = (cells, { index, columns }) =>
          index === bad ? cells.with(columns.indexOf("Cost"), "12,5O") : cells;
      },
      "a row that the report counts but lacks"() {
        direct.settings.corrupt = (cells, { index }) => (index === 1 ? undefined : cells);
      },
      "a full queue of reports"() {
        direct.settings.foreignReports = 5;
      },
      "no exchange rates"() {
        rates.settings.down = random.pick([providers.slice(0, -1), providers]);
      },
    },
    calm() {
      Object.assign(direct.settings, usual, { corrupt: undefined });
      direct.shortAnswers.length = 0;
      rates.settings.down = [];
    },
    leftAtYandex: () => [],
  };
};
