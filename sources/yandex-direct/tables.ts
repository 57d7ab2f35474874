import { createHash } from "node:crypto";
import { addDays, type Day, today } from "#shared/days/calendar";
import type { ColumnTypeName } from "#shared/tables/column-types";
import type { Column, Layout } from "#shared/tables/layout";
import { WITH_VAT, WITHOUT_VAT } from "#shared/tables/meanings";
import { tableName } from "#shared/tables/names";
import type { Table } from "#shared/tables/table";
import type { Advertiser } from "./account.ts";
import type { Config } from "./config.ts";
import { type Vat, vatOf } from "./money/vat.ts";
import { chosenColumns } from "./report/columns.ts";
import { BREAKDOWNS, FIELD_KINDS, type Field, type FieldKind, type TableId } from "./report/fields.ts";
import { totalsRule } from "./report/totals.ts";
import { TAGS } from "./tags/utm.ts";

const TYPES: Record<Exclude<FieldKind, "cost">, ColumnTypeName> = {
  date: "Date",
  id: "Id",
  enum: "String",
  text: "String",
  count: "Count",
  decimal: "Float64",
  income: "Money",
};

export const CONVERTED_COST_PREFIX = "cost_converted_";

/** Direct keeps the three years before the current month. */
function oldestDay(now: number): Day {
  const [year, month] = today(now).split("-");
  return `${Number(year) - 3}-${month}-01`;
}

/** Direct keeps search queries for 180 days. Whether it serves the 180th is unknown. */
function oldestQueryDay(now: number): Day {
  return addDays(today(now), -179);
}

export function convertedColumn(currency: string): string {
  return CONVERTED_COST_PREFIX + currency.toLowerCase();
}

type Labels = Pick<Column, "meaning" | "former_meaning">;

/** The first release labelled a column by `vat.mode` alone, whatever the rate and the currency. */
function labelsOf(label: string, formerlyWithVat: boolean, suffix = ""): Labels {
  const former = formerlyWithVat ? WITH_VAT : WITHOUT_VAT;
  return { meaning: label + suffix, ...(former !== label && { former_meaning: former + suffix }) };
}

function columnsOf(config: Config, id: TableId, vat: Vat, currency: string | undefined): Column[] {
  const { mode } = config.vat;
  const ofCost = labelsOf(vat.label, mode === "add");
  const labelsOfField = (field: Field): Labels => {
    if (FIELD_KINDS[field] === "cost") return ofCost;
    if (FIELD_KINDS[field] !== "income" && !field.endsWith("GoalsRoi")) return {};
    // These mix cost with revenue, so no factor can restate them: they stay as they were ordered.
    return labelsOf(vat.included ? WITH_VAT : WITHOUT_VAT, mode === "subtract");
  };
  const types = { ...TYPES, cost: config.vat.mode === "none" ? "RoundMoney" : "Money" } as const;
  const chosen = chosenColumns(config, id).map(
    ({ name, field }): Column => ({ name, type: types[FIELD_KINDS[field]], nullable: true, ...labelsOfField(field) }),
  );
  // The cost table's rows are told apart by their tags, and those of the others by the fields of their breakdown.
  const keys: Column[] =
    id === "cost"
      ? TAGS.map((tag) => ({ name: `utm_${tag}`, type: "String", required: true }))
      : chosen
          .splice(0, BREAKDOWNS[id].length)
          .map((column) => ({ ...column, required: true, nullable: column.name !== "campaign_id" }));
  return [
    { name: "stats_day", type: "Date", required: true },
    ...keys,
    {
      name: "cost",
      type: types.cost,
      required: true,
      ...labelsOf(vat.label, mode === "add", currency && `, ${currency}`),
    },
    { name: "clicks", type: "Count", required: true },
    { name: "impressions", type: "Count", required: true },
    ...chosen,
    ...(config.convert_to ?? []).map(
      (code): Column => ({ name: convertedColumn(code), type: "Money", nullable: true, ...ofCost }),
    ),
  ];
}

/** Direct gives only today's links, so a day that is read again keeps the tags of its ads and keywords. */
function keptTags({ utm, campaign_utm }: Config, columns: readonly Column[]): Layout["kept"] {
  const names = columns.map(({ name }) => name);
  const overrides = JSON.stringify([
    utm ?? {},
    campaign_utm?.toSorted((a, b) => a.campaign_id.localeCompare(b.campaign_id)) ?? [],
  ]);
  return {
    columns: TAGS.map((tag) => `utm_${tag}`),
    key: ["campaign_id", "ad_group_id", "ad_id", "criterion_id", "criteria_id"].filter((name) => names.includes(name)),
    settings: createHash("sha256").update(overrides).digest("base64url").slice(0, 16),
  };
}

/** Only the API tells about the `advertiser`. Until then, the labels are those of an account in roubles. */
export function tableOf(config: Config, id: TableId = "cost", advertiser?: Advertiser): Table {
  const isCost = id === "cost";
  const vat = advertiser?.vat ?? vatOf(config.vat, "RUB");
  const columns = columnsOf(config, id, vat, advertiser?.currency);
  return {
    id,
    name: tableName("yd", config.login, config.connection_id, isCost ? undefined : id),
    kind: "days",
    ...(id === "search_queries" ? { oldestDay: oldestQueryDay } : { oldestDay, reloadDeletes: true }),
    totals: totalsRule(config, id, vat),
    layout: {
      columns,
      day_column: "stats_day",
      // The cost table is laid out as ROMI center's. The others are 10 to 100 times its size, and are read by the month.
      sort_key: isCost ? ["stats_day"] : ["stats_day", "campaign_id"],
      partition: isCost ? "day_number" : "month",
      technical: "import",
      trailing_prefix: CONVERTED_COST_PREFIX,
      ...(isCost && { kept: keptTags(config, columns) }),
    },
  };
}
