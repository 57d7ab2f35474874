import { literal } from "#destination/index";
import type { CostTable } from "../client.ts";
import { money, whole } from "./parts.ts";

/** What the stored cost of a `day` is multiplied by. */
function vatFactor({ vatPeriods }: CostTable, basis: "withoutVat" | "withVat"): string {
  return vatPeriods.reduce((before, { from, [basis]: ratio }) => {
    const factor = ratio ? ratio.join(" / ") : "CAST(NULL AS Nullable(Float64))";
    return from && factor !== before
      ? `if(toYYYYMMDD(day) < ${from.replaceAll("-", "")}, ${before}, ${factor})`
      : factor;
  }, "");
}

/**
 * The columns `unit` (the currency), `net`, `gross`, `shown` and `clicked` of a select that groups a table by `day` and
 * `unit`. Cost is taken in the currency of most orders, where the table has it.
 */
export function costColumns(table: CostTable): string {
  const { converted } = table;
  const own = { unit: literal(table.currency), cost: money(table, "cost") };
  let { unit, cost } = own;
  if (converted) {
    const other = money(table, converted.column);
    // Days that were loaded before the conversion was set up have none: NULL, or 0 where the column has no NULL.
    const unconverted = `${other} = 0 AND ${own.cost} != 0`;
    unit = `if(${unconverted}, ${own.unit}, ${literal(converted.currency)})`;
    cost = `if(${unconverted}, ${own.cost}, ${other})`;
  }
  const stored = `toFloat64(sum(${cost}))`;
  return `${unit} AS unit,
  toNullable(${stored} * (${vatFactor(table, "withoutVat")})) AS net,
  toNullable(${stored} * (${vatFactor(table, "withVat")})) AS gross,
  sum(${whole(table, "impressions")}) AS shown, sum(${whole(table, "clicks")}) AS clicked`;
}
