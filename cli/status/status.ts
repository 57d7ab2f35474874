import { yesterday } from "#shared/days/calendar";
import { countDays, describeDays } from "#shared/days/ranges";
import { EXIT, type ExitCode } from "../exit-codes.ts";
import type { Host } from "../host.ts";
import { type ClientOption, chooseConnections, connectionsOf } from "../project/connections.ts";
import { openProjectOrDemo, type ProjectOptions } from "../project/project.ts";
import { isEmbedded, withWarehouse } from "../project/warehouse.ts";
import { type Mark, Screen } from "../terminal/screen.ts";
import { counted, moscowTime, printable } from "../terminal/text.ts";
import { drawCalendar, drawLegend, drawRuler } from "./calendar.ts";
import { clientLines, hasTroubledDays, isTroubled } from "./clients.ts";
import { DAY_STATES } from "./day-states.ts";
import { type ConnectionStatus, countDaysIn, type Overview, readOverview, type TableStatus } from "./overview.ts";
import { remarksOn } from "./remarks.ts";

interface StatusOptions extends ProjectOptions, ClientOption {
  months: number;
  /** Draw every table, also with several clients. */
  calendars?: boolean | undefined;
  json?: boolean | undefined;
}

const TROUBLED_DRAWN = 5;
const STATES: Record<ConnectionStatus["state"], { mark: Mark; text: string }> = {
  ok: { mark: "good", text: "last run" },
  running: { mark: "item", text: "running now" },
  paused: { mark: "item", text: "paused" },
  "not run": { mark: "item", text: "no run by romi yet" },
  interrupted: { mark: "warning", text: "interrupted" },
  failed: { mark: "bad", text: "failed" },
  blocked: { mark: "bad", text: "stopped until its check passes, last tried" },
};

function drawTableStatus(screen: Screen, table: TableStatus, months: number, withLoad: boolean): void {
  const { name, exists, rows, days, reloading, stranded, lastLoadAt, checkedAt, isAbandoned } = table;
  const details = [
    exists ? counted(rows, "row") : "no table yet",
    exists && !days && "a snapshot",
    withLoad && lastLoadAt !== undefined && `loaded ${moscowTime(lastLoadAt)}`,
    checkedAt !== undefined && (checkedAt === null ? "not checked yet" : `checked ${moscowTime(checkedAt)}`),
    isAbandoned && "not in romi.yaml, so nothing loads it",
  ];
  screen.print(`  ${printable(name)}  ${screen.paint("dim", details.filter(Boolean).join(", "))}`);
  for (const line of days ? drawCalendar(screen, days, months) : []) screen.print(line);
  for (const { text, style } of days ? remarksOn(days) : []) screen.print(screen.paragraph(text, style, "    "));
  if (stranded.length > 0) {
    screen.print(
      screen.paragraph(`Before the first day, so only "romi reload" mends: ${describeDays(stranded)}`, "red", "    "),
    );
  }
  if (reloading.length > 0) screen.print(screen.paragraph(`To reload: ${describeDays(reloading)}`, "yellow", "    "));
}

function drawOverview(screen: Screen, { connections, others }: Overview, months: number, now: number): void {
  for (const { connection, state, run, tables } of connections) {
    const { mark, text } = STATES[state];
    const when = run && mark !== "item" ? ` ${moscowTime(run.at)}` : "";
    const heading = [connection.title, connection.client].filter(Boolean).join(", ");
    screen.tell(mark === "good" && countDaysIn(tables, "missing") > 0 ? "warning" : mark, `${heading}: ${text}${when}`);
    if (run?.lastError && state !== "ok") {
      const { at, message } = run.lastError;
      screen.print(screen.paragraph(`Last error, ${moscowTime(at)}: ${message}`, mark === "bad" ? "red" : "dim", "  "));
    }
    const { start_date } = connection.config;
    if (start_date && start_date > yesterday(now)) {
      screen.print(screen.paragraph(`Its "start_date" is ${start_date}, so nothing is loaded yet.`, "yellow", "  "));
    }
    if (tables.length > 0) screen.print(drawRuler(screen));
    for (const table of tables) drawTableStatus(screen, table, months, (table.lastLoadAt ?? 0) > (run?.at ?? 0));
    screen.print();
  }
  if (others.length > 0) {
    screen.tell("item", "Other tables, such as those that Airbyte loads");
    screen.print(drawRuler(screen));
    for (const table of others) drawTableStatus(screen, table, months, true);
    screen.print();
  }
  screen.print(drawLegend(screen));
}

/** A line for each client, and calendars only of the first connections that are in trouble. */
function drawClients(screen: Screen, { connections, others }: Overview, months: number, now: number): void {
  const troubled = connections.filter(isTroubled);
  const drawn = {
    connections: troubled
      .slice(0, TROUBLED_DRAWN)
      .map((one) => ({ ...one, tables: one.tables.filter(hasTroubledDays) })),
    others: others.filter(hasTroubledDays),
  };
  if (drawn.connections.length + drawn.others.length > 0) {
    drawOverview(screen, drawn, months, now);
    screen.print();
  }
  for (const line of clientLines(connections)) screen.tell(...line);
  const more = troubled.length - drawn.connections.length;
  const hidden = more > 0 ? `Also in trouble: ${counted(more, "connection")} not drawn above. ` : "";
  screen.say(`${hidden}--client NAME draws one client's days, and --calendars everyone's.`, "dim");
}

const isoTime = (time: number | undefined): string | null => (time === undefined ? null : new Date(time).toISOString());

function jsonOf({ connections, others }: Overview): object {
  const tableJson = ({ name, exists, rows, lastLoadAt, checkedAt, days, reloading }: TableStatus): object => ({
    name,
    exists,
    rows,
    last_load: isoTime(lastLoadAt),
    missing_days: countDays(days?.missing ?? []),
    differing_days: countDays(days?.differing ?? []),
    last_check: isoTime(checkedAt ?? undefined),
    days: days ? Object.fromEntries(DAY_STATES.map((state) => [state, days[state]])) : null,
    waiting_for: days?.waitingFor ?? null,
    only_by_reload: days?.held ?? null,
    own_gaps: days?.ownGaps ?? null,
    to_reload: reloading,
  });
  return {
    connections: connections.map(({ connection, state, run, tables }) => ({
      connection_id: connection.id,
      source: connection.source.name,
      client: connection.client ?? null,
      state,
      last_run: isoTime(run?.at),
      last_error: run?.lastError ? { at: isoTime(run.lastError.at), message: run.lastError.message } : null,
      tables: tables.map(tableJson),
    })),
    other_tables: others.map(tableJson),
  };
}

export async function status(host: Host, ids: string[], options: StatusOptions): Promise<ExitCode> {
  const screen = new Screen(host.stdout, host.env);
  const project = await openProjectOrDemo(host, options);
  const all = ids.length === 0 && options.client === undefined;
  const connections = all ? connectionsOf(project) : chooseConnections(project, ids, options);
  const scope = { now: host.clock.now(), embedded: isEmbedded(project), withOthers: all };
  const overview = await withWarehouse(project, (warehouse) => readOverview(warehouse, connections, scope));

  const tables = [...overview.connections.flatMap((one) => one.tables), ...overview.others];
  const missing = countDaysIn(tables, "missing");
  const differing = countDaysIn(tables, "differing");
  if (options.json)
    screen.print(printable(JSON.stringify({ missing_days: missing, differing_days: differing, ...jsonOf(overview) })));
  else if (tables.length === 0)
    screen.say('Nothing has been loaded into this warehouse. "romi init" adds connections.');
  else {
    const isShort = all && !options.calendars && new Set(connections.map(({ client }) => client)).size > 1;
    (isShort ? drawClients : drawOverview)(screen, overview, options.months, scope.now);
    if (differing > 0)
      screen.tell("warning", `Differing from Yandex: ${counted(differing, "day")}. "romi verify" shows the figures.`);
    if (missing === 0) screen.tell(differing > 0 ? "item" : "good", "No day is missing.");
    else
      screen.tell(
        "bad",
        `Missing: ${counted(missing, "day")}. Syncs try them again, unless a line above names a reload.`,
      );
  }
  return missing > 0 ? EXIT.failed : EXIT.ok;
}
