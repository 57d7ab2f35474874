import { randomUUID } from "node:crypto";
import type { Warehouse } from "#destination/index";
import { daysWhere, readTableDays } from "#destination/index";
import { addDays, type Day, earlier, yesterday } from "#shared/days/calendar";
import { cursorSchema } from "#shared/days/cursor";
import { type DayRange, describeDays, intersect, span, subtract, upTo } from "#shared/days/ranges";
import { cancelledDays, type Reload } from "#shared/days/reload";
import { ConfigError } from "#shared/errors";
import { CancelledError, EXIT, type ExitCode } from "../exit-codes.ts";
import type { Host } from "../host.ts";
import { typedPeriod } from "../period.ts";
import { type Connection, chooseConnections, overlay } from "../project/connections.ts";
import { openProject } from "../project/project.ts";
import { shareWarehouse, withWarehouse } from "../project/warehouse.ts";
import { StateStore } from "../store/state-store.ts";
import { askYes, canAsk } from "../terminal/questions.ts";
import { Screen } from "../terminal/screen.ts";
import { counted } from "../terminal/text.ts";
import { runConnections, type SyncOptions } from "./sync.ts";

interface ReloadOptions extends SyncOptions {
  from: string;
  to: string;
  delete: Reload["delete"];
  yes?: boolean | undefined;
}

function withReload(connection: Connection, reload: Reload): Connection {
  const { title, source, config, tables } = connection;
  if (config.paused) throw new ConfigError(`${title} is paused. Set "paused" to false before a reload.`);
  if (reload.delete !== "nothing" && !tables.some(({ reloadDeletes }) => reloadDeletes)) {
    throw new ConfigError(
      `A reload of ${title} never deletes, as Yandex can't serve its history again. Leave --delete out.`,
    );
  }
  const settings = overlay(connection.settings, { reload });
  return { ...connection, settings, config: source.prepare(settings, "The reload").config };
}

/** What emptying each table would lose. */
async function losses(warehouse: Warehouse, connection: Connection, period: DayRange, now: number): Promise<string[]> {
  const { source, tables, config } = connection;
  const first = config.start_date ?? addDays(yesterday(now), 1 - source.windowDays);
  const refilled = span(first, yesterday(now));
  const texts: string[] = [];
  for (const { name, layout, oldestDay } of tables.filter(({ reloadDeletes }) => reloadDeletes)) {
    const oldest = oldestDay?.(now);
    const forgotten = oldest ? upTo(addDays(oldest, -1)) : [];
    const stored = await readTableDays(warehouse, name, layout.day_column, now);
    const present = daysWhere(stored, ({ rows }) => rows > 0);
    const gone = intersect(present, forgotten);
    const outside = subtract(subtract(present, gone), [period]);
    const unwanted = subtract(outside, refilled);
    const sentences = [
      `${name} will be emptied of ${counted(stored.rows, "row")}. It keeps its columns, and fills again from ${earlier(first, period[0])}.`,
      gone.length > 0
        ? `Yandex no longer serves ${describeDays(gone)}: these days will be lost for good.`
        : oldest && `Yandex serves nothing before ${oldest}.`,
      unwanted.length > 0 &&
        `Days outside the period go too, and won't come back by themselves: ${describeDays(unwanted)}.`,
    ];
    texts.push(sentences.filter(Boolean).join(" "));
  }
  return texts;
}

/** What this reload would cancel of earlier ones. */
async function cancellations(warehouse: Warehouse, connections: Connection[], block: Reload): Promise<string[]> {
  const states = await new StateStore(warehouse).read("state");
  return connections
    .flatMap(({ tables }) => tables)
    .flatMap(({ name }) => {
      const cursor = cursorSchema.safeParse(states.get(name)).data;
      const days = cursor ? cancelledDays(cursor, block) : [];
      return days.length > 0 ? `${name}: this cancels what is left of the last reload: ${describeDays(days)}.` : [];
    });
}

export async function reload(host: Host, ids: string[], options: ReloadOptions): Promise<ExitCode> {
  const screen = new Screen(host.stdout, host.env);
  const now = host.clock.now();
  const [from, to] = typedPeriod(options) as [Day, Day];
  if (from > yesterday(now)) throw new ConfigError(`--from is ${from}, but the last day to load is ${yesterday(now)}.`);
  const project = await openProject(host, options);
  // A source applies each distinct block once, and the label makes this one new.
  const block = { from, to, delete: options.delete, label: `romi reload ${randomUUID()}` };
  if (!options.client && ids.every((id) => !/\d/.test(id))) {
    throw new ConfigError("Name the connections to reload by their connection_id, or give --client.");
  }
  const connections = chooseConnections(project, ids, options).map((connection) => withReload(connection, block));

  shareWarehouse(host);
  return withWarehouse(project, async (warehouse) => {
    const empties = options.delete === "table";
    const warnings = await cancellations(warehouse, connections, block);
    for (const connection of empties ? connections : [])
      warnings.push(...(await losses(warehouse, connection, [from, to], now)));
    for (const text of warnings) screen.tell("warning", text);
    for (const { name, layout } of connections.flatMap(({ tables }) => tables)) {
      if (layout.kept) screen.say(`${name}: these days get today's UTM tags. Their old tags can't be fetched again.`);
    }
    if (warnings.length > 0 && !options.yes) {
      const [nothing, deed] = empties
        ? ["Nothing was deleted.", "empty the table"]
        : ["Nothing was changed.", "cancel them"];
      if (!canAsk(host)) throw new ConfigError(`${nothing} To ${deed}, add --yes.`);
      if (!(await askYes(host, empties ? "Empty it?" : "Cancel them?"))) throw new CancelledError(nothing);
    }
    const exitCode = await runConnections(host, project, warehouse, connections, options);
    if (exitCode !== EXIT.ok) {
      screen.say(
        'Later syncs finish what "romi status" lists as "To reload". If it lists nothing, repeat this command.',
      );
    }
    return exitCode;
  });
}
