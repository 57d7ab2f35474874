import { addDays, yesterday } from "#shared/days/calendar";
import { countDays, type DayRange, describeDays } from "#shared/days/ranges";
import { ConfigError } from "#shared/errors";
import { EXIT, type ExitCode } from "../exit-codes.ts";
import type { Host } from "../host.ts";
import { type ClientOption, type Connection, chooseConnections } from "../project/connections.ts";
import { openProjectOrDemo, type ProjectOptions } from "../project/project.ts";
import { withWarehouse } from "../project/warehouse.ts";
import { Screen } from "../terminal/screen.ts";
import { drawTable } from "../terminal/table.ts";
import { printable } from "../terminal/text.ts";
import { type CounterGoals, readGoals } from "./read-goals.ts";

interface GoalsOptions extends ProjectOptions, ClientOption {
  json?: boolean | undefined;
}

const PERIOD_DAYS = 30;
const COLUMNS = [
  { title: "Id", figure: true },
  { title: "Goal", figure: false },
  { title: "Type", figure: false },
  { title: "Converted visits", figure: true },
];

function draw(screen: Screen, { title, client }: Connection, { goals, days }: CounterGoals): void {
  screen.say(client ? `${client}: ${title}` : title, "bold");
  if (goals.length === 0) {
    screen.tell("item", 'The warehouse has no goals of this counter. If Metrica has some, "romi sync" loads them.');
    return;
  }
  const rows = goals.map(({ goal_id, name, type, parent_id, converted_visits }) => ({
    cells: [
      String(goal_id),
      `${parent_id === null ? "" : "↳ "}${name ?? "(no name known)"}`,
      type ?? "",
      converted_visits?.toLocaleString("en") ?? "unknown",
    ],
  }));
  screen.print(drawTable(screen, COLUMNS, rows));
  const counted = countDays(days);
  if (counted === PERIOD_DAYS) screen.say(`Visits of ${describeDays(days)}, each counted once for a goal.`, "dim");
  else if (counted === 0) screen.tell("warning", `None of the last ${PERIOD_DAYS} days is loaded with GoalsID.`);
  else {
    const part = `${counted} of the last ${PERIOD_DAYS} days`;
    screen.tell("warning", `Only ${part} are loaded with GoalsID, and counted: ${describeDays(days)}.`);
  }
}

export async function goals(host: Host, ids: string[], options: GoalsOptions): Promise<ExitCode> {
  const screen = new Screen(host.stdout, host.env);
  const project = await openProjectOrDemo(host, options);
  const connections = chooseConnections(project, ids, options).filter(({ tables }) =>
    tables.some(({ id }) => id === "goals"),
  );
  if (connections.length === 0) {
    throw new ConfigError('Goals come from Metrica, and none of these connections reads it. "romi init" adds one.');
  }
  const now = host.clock.now();
  const period: DayRange = [addDays(yesterday(now), 1 - PERIOD_DAYS), yesterday(now)];
  const found: [Connection, CounterGoals][] = [];
  await withWarehouse(project, async (warehouse) => {
    for (const connection of connections) found.push([connection, await readGoals(warehouse, connection, period)]);
  });

  if (options.json) {
    const rows = found.flatMap(([{ id, client = null }, { goals, days }]) =>
      goals.map((goal) => ({ client, connection_id: id, ...goal, counted_days: countDays(days) })),
    );
    screen.print(printable(JSON.stringify(rows)));
  } else {
    for (const [index, [connection, its]] of found.entries()) {
      if (index > 0) screen.print();
      draw(screen, connection, its);
    }
  }
  return EXIT.ok;
}
