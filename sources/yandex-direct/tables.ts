import { addDays, type Day, today } from "#shared/days/calendar";
import type { ColumnTypeName } from "#shared/tables/column-types";
import type { Column } from "#shared/tables/layout";
import { WITH_VAT, WITHOUT_VAT } from "#shared/tables/meanings";
import { tableName } from "#shared/tables/names";
import type { Table } from "#shared/tables/table";
import type { Advertiser } from "./account.ts";
import type { Config } from "./config.ts";
import { vatOf } from "./money/vat.ts";
import {
  BREAKDOWNS,
  type ExtraTable,
  FIELD_KINDS,
  type Field,
  type FieldKind,
  GOAL_FIELDS,
  REQUIRED_FIELDS,
} from "./report/fields.ts";
import { TAGS } from "./tags/utm.ts";

export type TableId = "cost" | ExtraTable;

/** A column for a field that the user chose. */
export interface ChosenColumn {
  name: string;
  field: Field;
  /** Its name in the report, such as `Conversions_20002_LC`. */
  heading: string;
}

const TYPES: Record<Exclude<FieldKind, "cost">, ColumnTypeName> = {
  date: "Date",
  id: "Id",
  enum: "String",
  text: "String",
  count: "Count",
  decimal: "Float64",
  income: "Money",
};

export function attributionModels({ attribution_models: models }: Config): string[] {
  return models?.length ? models : ["LC"];
}

/** The columns of a table besides the day, the tags, cost, clicks and impressions. */
export function chosenColumns(config: Config, id: TableId = "cost"): ChosenColumn[] {
  const asked: Field[] =
    id === "cost" ? [...config.fields, ...(config.extra_fields ?? [])] : [...BREAKDOWNS[id], "Conversions"];
  const fields = [...new Set(asked)].filter((field) => !REQUIRED_FIELDS.some((required) => required === field));
  const suffixes = (config.goals ?? []).flatMap((goal) =>
    attributionModels(config).map((model) => `_${goal}_${model}`),
  );
  if (suffixes.length > 0 && !fields.some((field) => GOAL_FIELDS.includes(field))) fields.push("Conversions");
  return fields.flatMap((field) =>
    (suffixes.length > 0 && GOAL_FIELDS.includes(field) ? suffixes : [""]).map((suffix) => ({
      name: (field.replace(/(?<=[a-z])(?=[A-Z])/g, "_") + suffix).toLowerCase(),
      field,
      heading: field + suffix,
    })),
  );
}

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

/** Only the API tells about the `advertiser`. Until then, the labels are those of an account in roubles. */
function columnsOf(config: Config, id: TableId, advertiser: Advertiser | undefined): Column[] {
  const { mode } = config.vat;
  const vat = advertiser?.vat ?? vatOf(config.vat, "RUB");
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
      ...labelsOf(vat.label, mode === "add", advertiser && `, ${advertiser.currency}`),
    },
    { name: "clicks", type: "Count", required: true },
    { name: "impressions", type: "Count", required: true },
    ...chosen,
    ...(config.convert_to ?? []).map(
      (code): Column => ({ name: convertedColumn(code), type: "Money", nullable: true, ...ofCost }),
    ),
  ];
}

export function tableOf(config: Config, id: TableId = "cost", advertiser?: Advertiser): Table {
  const isCost = id === "cost";
  return {
    id,
    name: tableName("yd", config.login, config.connection_id, isCost ? undefined : id),
    kind: "days",
    ...(id === "search_queries" ? { oldestDay: oldestQueryDay } : { oldestDay, reloadDeletes: true }),
    layout: {
      columns: columnsOf(config, id, advertiser),
      day_column: "stats_day",
      // The cost table is laid out as ROMI center's. The others are 10 to 100 times its size, and are read by the month.
      sort_key: isCost ? ["stats_day"] : ["stats_day", "campaign_id"],
      partition: isCost ? "day_number" : "month",
      technical: "import",
      trailing_prefix: CONVERTED_COST_PREFIX,
    },
  };
}
