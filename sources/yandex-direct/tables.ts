import { type Day, today } from "#shared/days/calendar";
import type { ColumnTypeName } from "#shared/tables/column-types";
import type { Column } from "#shared/tables/layout";
import { WITH_VAT, WITHOUT_VAT } from "#shared/tables/meanings";
import { tableName } from "#shared/tables/names";
import type { Table } from "#shared/tables/table";
import type { Advertiser } from "./account.ts";
import type { Config } from "./config.ts";
import { vatOf } from "./money/vat.ts";
import { FIELD_KINDS, type Field, type FieldKind, GOAL_FIELDS, REQUIRED_FIELDS } from "./report/fields.ts";
import { TAGS } from "./tags/utm.ts";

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

export function chosenColumns(config: Config): ChosenColumn[] {
  const fields = config.fields.filter((field) => !REQUIRED_FIELDS.some((required) => required === field));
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
export function tableOf(config: Config, advertiser?: Advertiser): Table {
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
  const columns: Column[] = [
    { name: "stats_day", type: "Date", required: true },
    ...TAGS.map((tag): Column => ({ name: `utm_${tag}`, type: "String", required: true })),
    {
      name: "cost",
      type: types.cost,
      required: true,
      ...labelsOf(vat.label, mode === "add", advertiser && `, ${advertiser.currency}`),
    },
    { name: "clicks", type: "Count", required: true },
    { name: "impressions", type: "Count", required: true },
    ...chosenColumns(config).map(
      ({ name, field }): Column => ({
        name,
        type: types[FIELD_KINDS[field]],
        nullable: true,
        ...labelsOfField(field),
      }),
    ),
    ...(config.convert_to ?? []).map(
      (code): Column => ({ name: convertedColumn(code), type: "Money", nullable: true, ...ofCost }),
    ),
  ];
  return {
    id: "cost",
    name: tableName("yd", config.login, config.connection_id),
    kind: "days",
    oldestDay,
    reloadDeletes: true,
    layout: {
      columns,
      sort_key: ["stats_day"],
      day_column: "stats_day",
      partition: "day_number",
      technical: "import",
      trailing_prefix: CONVERTED_COST_PREFIX,
    },
  };
}
