import { readTableDays, type Warehouse } from "#destination/index";
import { addDays, yesterday } from "#shared/days/calendar";
import { cursorSchema } from "#shared/days/cursor";
import { lagOf } from "#shared/days/due";
import { hasHistory } from "#shared/tables/table";
import type { Connection } from "../project/connections.ts";
import type { RunRecord } from "../store/records.ts";
import { NEXT_RUN_MS, type TableFacts } from "./day-states.ts";

export interface TableSurvey {
  name: string;
  exists: boolean;
  rows: number;
  /** By whoever ran the destination. */
  lastLoadAt: number | undefined;
  /** When it was last compared with Yandex's totals. `null` if it should have been and never was. */
  checkedAt: number | null | undefined;
  /** romi loaded it last, and romi.yaml no longer has it. */
  isAbandoned: boolean;
  /** A snapshot has no days. */
  facts: TableFacts | undefined;
}

/** What romi knows beside the table and its journal. Of a table that Airbyte loads, that may be nothing. */
interface Background {
  connection?: Connection | undefined;
  state?: unknown;
  run?: RunRecord | undefined;
}

/** Gathers all that `dayStates` needs to know about a table. */
export async function surveyTable(
  warehouse: Warehouse,
  name: string,
  { connection, state, run }: Background,
  now: number,
): Promise<TableSurvey> {
  const table = connection?.tables.find((each) => each.name === name);
  const stored = await readTableDays(warehouse, name, table?.layout.day_column, now);
  const { lastLoad, lastRun } = stored;

  // A journal that is ahead of romi's saved state means that Airbyte or a pipe has taken the table over.
  const saved = cursorSchema.safeParse(state).data;
  const noted = lastRun && lastRun.at >= (lastLoad?.at ?? 0) ? lastRun.cursor?.expected : undefined;
  const isOurs = saved !== undefined && (saved.expected?.[1] ?? "") >= ((noted ?? lastLoad?.expected)?.[1] ?? "");
  const cursor = isOurs ? saved : lastRun?.cursor;
  const expected = isOurs ? saved.expected : (noted ?? lastLoad?.expected);
  const isAbandoned = isOurs && !table;
  const isChecked = (connection?.config.check_days ?? cursor?.check_days) !== 0;
  const checkedAt = isChecked ? (stored.checkedAt ?? (table?.totals && stored.table ? null : undefined)) : undefined;
  const survey = {
    name,
    exists: stored.table !== undefined,
    rows: stored.rows,
    lastLoadAt: lastLoad?.at,
    checkedAt,
    isAbandoned,
  };
  if (!stored.dayColumn) return { ...survey, facts: undefined };

  const usualLag = table?.lagDays ?? 0;
  // An older cursor has no lag, so it is taken from the last load.
  const seenLag = expected && lastLoad ? lagOf(usualLag, expected[1], yesterday(lastLoad.at)) : 0;
  const lag = cursor?.lag_days ?? seenLag;
  // Yandex may have caught up since a run saw it late, so that counts only until the next daily run is overdue.
  const isLagRecent = expected !== undefined && addDays(expected[1], lag) >= yesterday(now - NEXT_RUN_MS);
  // A run that ended well and expects no days found none at Yandex: the site has no traffic yet, or no important pages.
  const hasNone = usualLag > 0 && cursor !== undefined && !expected && run?.outcome === "succeeded";
  const facts: TableFacts = {
    stored,
    cursor,
    expected,
    alsoExpected: cursor?.refill ?? [],
    wantsDays: table ? hasHistory(table) && !hasNone : expected !== undefined && !isAbandoned,
    startDate: connection ? connection.config.start_date : cursor?.start_date,
    oldestDay: table?.oldestDay?.(now),
    // Only a cursor that has `check_days` also tells whether there is a `start_date`.
    windowStart: connection || cursor?.check_days !== undefined ? stored.windowStart : undefined,
    windowDays: connection?.source.windowDays ?? 1,
    lagDays: Math.max(usualLag, isLagRecent ? lag : 0),
    isChecked,
    paused: connection?.config.paused ?? cursor?.paused ?? false,
    lastRunAt: Math.max(run?.at ?? 0, lastRun?.at ?? 0),
  };
  return { ...survey, facts };
}

export function surveyConnection(
  warehouse: Warehouse,
  connection: Connection,
  states: ReadonlyMap<string, unknown>,
  run: RunRecord | undefined,
  now: number,
): Promise<TableSurvey[]> {
  return Promise.all(
    connection.tables.map(({ name }) =>
      surveyTable(warehouse, name, { connection, state: states.get(name), run }, now),
    ),
  );
}
