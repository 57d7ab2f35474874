import { type Day, today } from "#shared/days/calendar";
import type { ColumnTypeName } from "#shared/tables/column-types";
import type { Column } from "#shared/tables/layout";
import { tableName } from "#shared/tables/names";
import type { Table } from "#shared/tables/table";
import type { Config } from "./config.ts";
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

const CONVERTED_COST_PREFIX = "cost_converted_";

/** Direct keeps the three years before the current month. */
function oldestDay(now: number): Day {
  const [year, month] = today(now).split("-");
  return `${Number(year) - 3}-${month}-01`;
}

export function convertedColumn(currency: string): string {
  return CONVERTED_COST_PREFIX + currency.toLowerCase();
}

/** Only the API tells the account's `currency`. */
export function tableOf(config: Config, currency?: string): Table {
  const basis = (withVat: boolean): string => (withVat ? "with VAT" : "without VAT");
  const ofCost = basis(config.vat.mode === "add");
  const meaningOf = (field: Field): string | undefined => {
    if (FIELD_KINDS[field] === "cost") return ofCost;
    // These mix cost with revenue, so no factor can restate them: they stay as they were ordered.
    if (FIELD_KINDS[field] === "income" || field.endsWith("GoalsRoi")) return basis(config.vat.mode === "subtract");
    return undefined;
  };
  const types = { ...TYPES, cost: config.vat.mode === "none" ? "RoundMoney" : "Money" } as const;
  const columns: Column[] = [
    { name: "stats_day", type: "Date", required: true },
    ...TAGS.map((tag): Column => ({ name: `utm_${tag}`, type: "String", required: true })),
    { name: "cost", type: types.cost, required: true, meaning: currency ? `${ofCost}, ${currency}` : ofCost },
    { name: "clicks", type: "Count", required: true },
    { name: "impressions", type: "Count", required: true },
    ...chosenColumns(config).map(
      ({ name, field }): Column => ({
        name,
        type: types[FIELD_KINDS[field]],
        nullable: true,
        meaning: meaningOf(field),
      }),
    ),
    ...(config.convert_to ?? []).map(
      (code): Column => ({ name: convertedColumn(code), type: "Money", nullable: true, meaning: ofCost }),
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
