// What one run may do to the days that a table had before it.
import { BROKEN, type Oracle } from "./oracle.ts";
import type { Row } from "./subject.ts";

export interface Licence {
  /** Whether a reload may be replacing the day in this run, and whether it may clear it. */
  reloads(day: string): boolean;
  clears(day: string): boolean;
  /** False if the run may have had no totals, with which to tell a short answer from a whole one. */
  hasTotals: boolean;
  /** Days up to this one are settled for certain. */
  settledUntil: string;
}

/** Call it before a run. It answers with the check to make after that run. */
export function watchChanges(oracle: Oracle, licence: Licence): () => void {
  const { name, tag, dayColumn, totals } = oracle.table;
  const keyOf = (row: Row): string => `${row[dayColumn]} ${row[tag?.key ?? ""]}`;
  const tags = new Map(tag ? oracle.rows.map((row) => [keyOf(row), row[tag.column]]) : []);
  const days = totals ? oracle.intactDays : [];
  const right = days.filter((day) => licence.hasTotals && !licence.clears(day) && oracle.isRight(day));
  const history = days
    .filter((day) => day <= licence.settledUntil && !licence.reloads(day) && oracle.isHistory(day) === "yes")
    .map((day) => ({ day, content: oracle.contentOf(day) }));

  return () => {
    const spoiled = right.find((day) => !oracle.isRight(day) && oracle.shortAnswers(day) > 0);
    if (spoiled) throw oracle.errorAbout(BROKEN.spoiled, spoiled);
    const replaced = history.find(({ day, content }) => oracle.contentOf(day) !== content);
    if (replaced) throw oracle.errorAbout(BROKEN.history, replaced.day);
    if (!tag) return;
    for (const row of oracle.rows) {
      const todays = tag.now(String(row[tag.key]));
      const allowed = [tags.get(keyOf(row)) ?? todays, ...(licence.reloads(String(row[dayColumn])) ? [todays] : [])];
      if (allowed.includes(row[tag.column])) continue;
      throw new Error(`${BROKEN.tag}: ${name}, ${keyOf(row)} has ${row[tag.column]} in place of ${allowed[0]}.`);
    }
  };
}
