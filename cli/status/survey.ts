import { readTableDays } from "#destination/journal/table-days";
import { describeTable } from "#destination/tables/stored-table";
import type { Warehouse } from "#destination/warehouse/warehouse";
import { cursorSchema } from "#shared/days/cursor";
import { setOf } from "#shared/days/ranges";
import type { Run } from "../ledger/records.ts";
import type { Connection } from "../project/connections.ts";
import { SOURCES } from "../sources.ts";
import type { TableFacts } from "./day-states.ts";

export interface TableSurvey {
  name: string;
  exists: boolean;
  rows: number;
  /** By whoever ran the destination. */
  lastLoadAt: number | undefined;
  /** A snapshot has no days. */
  facts: TableFacts | undefined;
}

/** What romi knows beside the table and its journal. Of a table that Airbyte loads, that may be nothing. */
interface Background {
  connection?: Connection | undefined;
  state?: unknown;
  run?: Run | undefined;
}

export async function surveyTable(warehouse: Warehouse, name: string, background: Background): Promise<TableSurvey> {
  const { connection, state, run } = background;
  const dayColumn = connection?.tables.find((table) => table.name === name)?.layout.day_column;
  const source = connection?.source ?? SOURCES.find(({ tablePattern }) => tablePattern.test(name));
  const { exists, rows, days, expected, lastLoad } = await readTableDays(warehouse, name, dayColumn);
  const survey = { name, exists, rows, lastLoadAt: lastLoad?.at };
  if (!dayColumn && days.length === 0) return { ...survey, facts: undefined };

  // A journal that is ahead of the saved state means that Airbyte has taken the table over.
  const saved = cursorSchema.safeParse(state).data;
  const cursor = (saved?.expected?.[1] ?? "") >= (expected?.[1] ?? "") ? saved : undefined;
  const ours = run !== undefined && run.at >= (lastLoad?.at ?? 0);
  const facts: TableFacts = {
    present: setOf(days.filter((day) => day.rows > 0).map(({ day }) => day)),
    torn: setOf(days.filter((day) => day.torn).map(({ day }) => day)),
    journal: days.flatMap(({ day, entry }) => (entry ? { day, ...entry } : [])),
    cursor,
    expected: cursor?.expected ?? expected,
    startDate: connection?.config.start_date,
    windowDays: source?.connector.windowDays ?? 1,
    lagDays: source?.lagDays ?? 0,
    isDiary: source?.diaryPattern?.test(name) ?? false,
    expires: (await describeTable(warehouse, name))?.expires ?? false,
    paused: connection?.config.paused ?? false,
    lastRun: ours
      ? { at: run.at, endedWell: run.outcome === "succeeded" }
      : lastLoad && { ...lastLoad, endedWell: true },
  };
  return { ...survey, facts };
}

export function surveyConnection(
  warehouse: Warehouse,
  connection: Connection,
  states: ReadonlyMap<string, unknown>,
  run: Run | undefined,
): Promise<TableSurvey[]> {
  return Promise.all(
    connection.tables.map(({ name }) => surveyTable(warehouse, name, { connection, state: states.get(name), run })),
  );
}
