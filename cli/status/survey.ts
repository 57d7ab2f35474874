import type { Warehouse } from "#destination/index";
import { describeTable, readTableDays } from "#destination/index";
import { cursorSchema } from "#shared/days/cursor";
import { setOf } from "#shared/days/ranges";
import type { Connection } from "../project/connections.ts";
import type { RunRecord } from "../store/records.ts";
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
  run?: RunRecord | undefined;
}

export async function surveyTable(warehouse: Warehouse, name: string, background: Background): Promise<TableSurvey> {
  const { connection, state, run } = background;
  const table = connection?.tables.find((each) => each.name === name);
  const dayColumn = table?.layout.day_column;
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
    windowDays: connection?.source.windowDays ?? 1,
    lagDays: table?.lagDays ?? 0,
    isDiary: table ? table.kind === "daily_snapshot" : !expected,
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
  run: RunRecord | undefined,
): Promise<TableSurvey[]> {
  return Promise.all(
    connection.tables.map(({ name }) => surveyTable(warehouse, name, { connection, state: states.get(name), run })),
  );
}
