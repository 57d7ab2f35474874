import type { Config } from "../config.ts";
import { BREAKDOWNS, type Field, GOAL_FIELDS, REQUIRED_FIELDS, type TableId } from "./fields.ts";

/** A column for a field that the user chose. */
export interface ChosenColumn {
  name: string;
  field: Field;
  /** Its name in the report, such as `Conversions_20002_LC`. */
  heading: string;
}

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
