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
 * What the stored cost of a `day` is multiplied by to get it without VAT (`net`) and with it (`gross`). If the journal
 * notes the rate that the day was loaded with, that rate is used in place of today's settings.
 */
function vatFactors(table: CostTable): { net: string; gross: string } {
  const [net, gross] = [`(${vatFactor(table, "withoutVat")})`, `(${vatFactor(table, "withVat")})`];
  if (!table.hasOwnRate) return { net, gross };
  const noted = `(SELECT (groupArray(toUInt32(day)), groupArray(assumeNotNull(money_factor)))
    FROM (${table.journalSql}) WHERE money_factor > 0)`;
  // A factor above 1 has added VAT to Direct's cost without it, and one below 1 has taken VAT out of its cost with it.
  return {
    net: `multiIf((transform(toUInt32(day), (${noted} AS factors).1, factors.2, 1.) AS factor) > 1, 1 / factor,
    factor < 1, ${net} / ${gross} / factor, ${net})`,
    gross: `if(factor < 1, 1 / factor, ${gross})`,
  };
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
  const { net, gross } = vatFactors(table);
  return `${unit} AS unit,
  toNullable(${stored} * ${net}) AS net,
  toNullable(${stored} * ${gross}) AS gross,
  sum(${whole(table, "impressions")}) AS shown, sum(${whole(table, "clicks")}) AS clicked`;
}
