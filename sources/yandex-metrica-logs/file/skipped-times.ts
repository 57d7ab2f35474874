import { addDays, MOSCOW } from "#shared/days/calendar";
import { DAY, MINUTE } from "#shared/days/clock";
import { type DayRange, daysOf } from "#shared/days/ranges";
import { UTC_PLUS_3 } from "../fields/fields.ts";
import type { TimeGap } from "./scalar-cells.ts";

const MOSCOW_LAST_SPRING = "2011-03-28";
const STEP = 15 * MINUTE;

const asDigits = (wall: number): number => Number(new Date(wall).toISOString().slice(0, 16).replace(/\D/g, ""));

/** The times in these days that a zone's clocks jump over. ClickHouse would store another time in their place. */
export function skippedTimes(zone: string, [from, to]: DayRange): TimeGap[] {
  // Loading the zone database would slow every start.
  if (zone === UTC_PLUS_3 || (zone === MOSCOW && from >= MOSCOW_LAST_SPRING)) return [];
  const format = new Intl.DateTimeFormat("sv-SE", { timeZone: zone, dateStyle: "short", timeStyle: "short" });
  const wall = (time: number): number => Date.parse(`${format.format(time).replace(" ", "T")}Z`);
  return daysOf([[addDays(from, -1), addDays(to, 1)]]).flatMap((day): TimeGap[] => {
    let time = Date.parse(day);
    if (wall(time + DAY) - wall(time) <= DAY) return [];
    while (wall(time + STEP) - wall(time) === STEP) time += STEP;
    return [[asDigits(wall(time) + STEP), asDigits(wall(time + STEP))]];
  });
}
