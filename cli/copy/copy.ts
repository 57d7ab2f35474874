import {
  type CopiedTable,
  copyTable,
  directoryOf,
  tablesToCopy,
  type Warehouse,
  type WarehouseConfig,
} from "#destination/index";
import { describeDays, setOf } from "#shared/days/ranges";
import { ConfigError, messageOf } from "#shared/errors";
import { BusyError, EXIT, type ExitCode } from "../exit-codes.ts";
import type { Host } from "../host.ts";
import { type Connection, connectionsOf } from "../project/connections.ts";
import { openProject, type ProjectOptions } from "../project/project.ts";
import { warehouseSettingsOf } from "../project/warehouse.ts";
import { holdersOf, Lease } from "../store/lease.ts";
import { StateStore } from "../store/state-store.ts";
import { type Mark, Screen } from "../terminal/screen.ts";
import { counted } from "../terminal/text.ts";
import { refreshViews } from "../views/views.ts";
import { assertExists, nameOf, warehouseAt } from "./address.ts";
import { noteCopied } from "./left-behind.ts";
import { withBoth } from "./opening.ts";
import { copyRecords, mergedState } from "./records.ts";

interface CopyOptions extends ProjectOptions {
  from?: string | undefined;
  to?: string | undefined;
  database?: string | undefined;
}

/** What one copy works with. */
interface Job {
  host: Host;
  screen: Screen;
  source: Warehouse;
  target: Warehouse;
  connections: Connection[];
}

/** Each copy holds this key of a lease beside the connections', so that two copies into one warehouse exclude each other. */
const COPY_KEY = "romi copy";

function summaryOf({ brought, rows, same, differing, otherEngine }: CopiedTable): [Mark, string] {
  if (otherEngine) return ["warning", `left out, as it is a ${otherEngine}. Only MergeTree tables are copied.`];
  const days = (keys: CopiedTable["same"]): string[] => keys.filter((day) => day !== null);
  const sentences = [
    rows > 0 &&
      `copied ${days(brought).length > 0 ? `${counted(days(brought).length, "day")}, ` : ""}${counted(rows, "row")}.`,
    rows === 0 && "nothing to copy.",
    days(same).length > 0 && `The target had ${counted(days(same).length, "day")} with the same rows.`,
    days(differing).length > 0 && `It keeps its own, different rows of ${describeDays(setOf(days(differing)))}.`,
    differing.includes(null) && "The target keeps its own, different rows.",
  ];
  return [rows > 0 ? "good" : "item", sentences.filter(Boolean).join(" ")];
}

/** A table that fails does not stop the others. */
async function copyTables({ host, screen, source, target, connections }: Job, names: string[]): Promise<ExitCode> {
  const [from, to] = [new StateStore(source), new StateStore(target)];
  // States are read before the rows, so none claims a day that the source got during the copy.
  const [sourceStates, targetStates] = [await from.read("state"), await to.read("state")];
  const layouts = new Map(
    connections.flatMap(({ tables }) => tables.map(({ name, layout }) => [name, layout] as const)),
  );
  let rows = 0;
  let failed = 0;
  for (const name of new Set([...names, ...sourceStates.keys()])) {
    try {
      const copied = await copyTable(source, target, name, layouts.get(name)?.day_column);
      const states: [unknown, unknown] = [sourceStates.get(name), targetStates.get(name)];
      if (states[0] !== undefined) {
        const { state, losses } = await mergedState(target, name, states, host.clock.now());
        await to.save("state", [name, state]);
        for (const loss of losses) screen.tell("warning", `${name}: ${loss}`);
      }
      rows += copied.rows;
      const [mark, summary] = summaryOf(copied);
      screen.tell(mark, `${name}: ${summary}`);
    } catch (error) {
      failed++;
      screen.tell("bad", `${name}: ${messageOf(error)}`);
    }
  }
  await copyRecords(from, to);
  if (failed > 0) {
    screen.tell("bad", `${counted(failed, "table")} failed. The same command goes on from here.`);
    return EXIT.failed;
  }
  await noteCopied(source, to, host.clock.now());
  screen.tell("good", `Copied ${counted(rows, "row")}. Each copied day has the source's count and checksum.`);
  return EXIT.ok;
}

/** Keeps syncs off the target meanwhile, and refuses to start beside one. */
async function withLease<T>(
  { source, target, connections }: Job,
  embedded: boolean,
  use: () => Promise<T>,
): Promise<T> {
  const store = new StateStore(target);
  await store.create();
  const lease = new Lease(store, embedded);
  const known = [...(await store.read("run")).keys(), ...(await new StateStore(source).read("run")).keys()];
  const running = (await holdersOf(store, embedded)).keys();
  try {
    const keys = new Set([COPY_KEY, ...connections.map(({ key }) => key), ...known, ...running]);
    const [holder] = (await lease.take([...keys])).values();
    if (!holder) return await use();
    throw new BusyError(
      `A sync or a copy is writing the target, as process ${holder.pid} on ${holder.host}. Copy once it has ended.`,
    );
  } finally {
    await lease.end();
  }
}

async function endsOf(
  host: Host,
  own: WarehouseConfig,
  { from, to, database }: CopyOptions,
): Promise<[WarehouseConfig, WarehouseConfig]> {
  const typed = from ?? to;
  if (typed === undefined || (from !== undefined && to !== undefined)) {
    throw new ConfigError("Give either --from, to copy into romi.yaml's warehouse, or --to, to copy out of it.");
  }
  const named = await warehouseAt(host, typed, own, from === undefined ? "--to" : "--from");
  const other = { ...named, database: database?.trim() || named.database };
  if (nameOf(other) !== nameOf(own)) return from === undefined ? [own, other] : [other, own];
  throw new ConfigError(
    `romi.yaml names ${nameOf(own)} too. To move, first set the new address as "url" under "warehouse".`,
  );
}

export async function copy(host: Host, options: CopyOptions): Promise<ExitCode> {
  const screen = new Screen(host.stdout, host.env);
  const project = await openProject(host, options);
  const connections = connectionsOf(project);
  const own = warehouseSettingsOf(project);
  const [from, to] = await endsOf(host, own, options);
  assertExists(from);
  return withBoth(host, from, to, async (source, target) => {
    const names = await tablesToCopy(source);
    if (names.length === 0) throw new ConfigError(`${nameOf(from)} has no tables. Name another with --database.`);
    screen.say(`Copying from ${nameOf(from)} to ${nameOf(to)}.`);
    const job = { host, screen, source, target, connections };
    const exitCode = await withLease(job, directoryOf(to.url) !== undefined, () => copyTables(job, names));
    if (to === own) for (const warning of await refreshViews(target, project)) screen.tell("warning", warning);
    return exitCode;
  });
}
