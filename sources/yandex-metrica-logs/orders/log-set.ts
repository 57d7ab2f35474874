import { addDays, type Day, earlier, later } from "#shared/days/calendar";
import type { DayRange } from "#shared/days/ranges";
import type { Column } from "#shared/tables/layout";
import type { LogQuery } from "../api.ts";
import { type Attribution, COUNTER, FIRST_PAGES_DAY, fieldOf, PAGE_URLS, PLACEHOLDER } from "../fields/fields.ts";
import { type Owner, signature } from "./signature.ts";

/** Whose logs they are, and which columns they must fill. */
export interface Choice {
  owner: Owner;
  columns: readonly Column[];
  attribution: Attribution;
}

/** One log to order. */
export interface LogPlan extends LogQuery {
  /** The table's columns that it fills. */
  columns: Column[];
  /** It holds the hits behind `PageURLs`. */
  pages?: boolean;
}

const MAX_FIELDS_LENGTH = 3000;

/** Yandex does not say whether it counts the characters before or after it replaces `<attribution>`, so both must fit. */
function fits(fields: string[], attribution: Attribution): boolean {
  const text = fields.join(",");
  return Math.max(text.length, text.replaceAll(PLACEHOLDER, attribution).length) <= MAX_FIELDS_LENGTH;
}

function columnLogs({ owner, columns, attribution }: Choice, days: DayRange): LogPlan[] {
  const source = owner.stream;
  const logs: LogPlan[] = [];
  let left = columns.filter(({ name }) => name !== PAGE_URLS && name !== COUNTER);
  while (left.length > 0) {
    const fields = signature(owner, source, logs.length === 0).map((column) => fieldOf(source, column).name);
    const taken = left.filter((column) => {
      const { name } = fieldOf(source, column.name);
      if (!fields.includes(name) && fits([...fields, name], attribution)) fields.push(name);
      return fields.includes(name);
    });
    logs.push({ source, days, fields, attribution: source === "visits" ? attribution : undefined, columns: taken });
    left = left.filter((column) => !taken.includes(column));
  }
  return logs;
}

export function wantsPages({ columns }: Choice): boolean {
  return columns.some(({ name }) => name === PAGE_URLS);
}

/** The logs that together make the rows of these days. `newest` is the last day that can be ordered. */
export function logSet(choice: Choice, [from, to]: DayRange, newest: Day): LogPlan[] {
  const logs = columnLogs(choice, [from, to]);
  if (!wantsPages(choice) || to < FIRST_PAGES_DAY) return logs;
  // A visit belongs to the day on which it began, but a hit to its own day.
  const days: DayRange = [later(from, FIRST_PAGES_DAY), earlier(addDays(to, 1), newest)];
  const fields = [...signature(choice.owner, "hits", true), "URL"].map((column) => fieldOf("hits", column).name);
  return [...logs, { source: "hits", days, fields, columns: [], pages: true }];
}
