import dayjs from "dayjs";
import { addDays, type Day, daysBetween, earlier, today, typedDay, yesterday } from "#shared/days/calendar";
import type { DayRange } from "#shared/days/ranges";
import { ConfigError } from "#shared/errors";
import { bare, day, parseSettings, section } from "#shared/settings/values";

export interface PeriodOptions {
  from?: string | undefined;
  to?: string | undefined;
  period?: string | undefined;
}

const periodSchema = section({ "--from": day().optional(), "--to": day().optional() }).refine(
  ({ "--from": from, "--to": to }) => !from || !to || from <= to,
  "has --from after --to. Swap the two dates.",
);

/** Reads --from and --to as people type dates. */
export function typedPeriod(options: PeriodOptions): (Day | undefined)[] {
  const period = parseSettings(periodSchema, { "--from": options.from, "--to": options.to }, "The period");
  return [period["--from"], period["--to"]];
}

export const monthStart = (any: Day): Day => `${any.slice(0, 7)}-01`;
/** Weeks start on Monday. */
export const weekStart = (any: Day): Day => addDays(any, -((new Date(any).getUTCDay() + 6) % 7));
const addMonths = (first: Day, count: number): Day => dayjs.utc(first).add(count, "month").format("YYYY-MM-DD");
export const monthEnd = (first: Day): Day => addDays(addMonths(first, 1), -1);

function namedPeriod(typed: string, now: number): DayRange {
  const [monday, first, last] = [weekStart(today(now)), monthStart(today(now)), yesterday(now)];
  if (bare(typed) === "yesterday") return [last, last];
  if (bare(typed) === "lastweek") return [addDays(monday, -7), addDays(monday, -1)];
  if (bare(typed) === "lastmonth") return [addMonths(first, -1), addDays(first, -1)];
  const start = typedDay(`${typed.trim()}-01`) ?? typedDay(`01.${typed.trim()}`);
  if (!start || start < "2000") {
    throw new ConfigError(
      `--period can't be "${typed.slice(0, 100)}". Give yesterday, last-week, last-month or a month such as 2026-12.`,
    );
  }
  if (start > last) throw new ConfigError(`--period ${typed} has no whole day yet. The last one is ${last}.`);
  return [start, earlier(monthEnd(start), last)];
}

/** The first and the last day that --period, or --from and --to, name. A day that is not given is undefined. */
export function chosenPeriod(options: PeriodOptions, now: number): readonly (Day | undefined)[] {
  if (options.period === undefined) return typedPeriod(options);
  if (options.from === undefined && options.to === undefined) return namedPeriod(options.period, now);
  throw new ConfigError("Give either --period, or --from and --to.");
}

/** As many calendar months for whole months, and else as many days, just before the period. */
export function previousPeriod([from, to]: DayRange): DayRange {
  const after = addDays(to, 1);
  const wholeMonths = from === monthStart(from) && after === monthStart(after);
  const start = wholeMonths
    ? addMonths(from, dayjs.utc(from).diff(dayjs.utc(after), "month"))
    : addDays(from, daysBetween(after, from));
  return [start, addDays(from, -1)];
}
