import { setMaxListeners } from "node:events";
import type { Warehouse } from "#destination/index";
import { messageOf } from "#shared/errors";
import { historyLeftBehind } from "../copy/left-behind.ts";
import { EXIT, type ExitCode } from "../exit-codes.ts";
import type { Host } from "../host.ts";
import { channelsOf } from "../notices/channels.ts";
import { deliveryTo } from "../notices/deliver.ts";
import { remind, remindersOf } from "../notices/expiry.ts";
import { type Ended, notify } from "../notices/notify.ts";
import { type FailedPart, tellOutage, tellRecovery } from "../notices/outage.ts";
import { type ClientOption, type Connection, chooseConnections } from "../project/connections.ts";
import { openProject, type Project, type ProjectOptions, readProject } from "../project/project.ts";
import { isEmbedded, shareWarehouse, warehouseSettingsOf, withWarehouse } from "../project/warehouse.ts";
import { surveyConnection } from "../status/survey.ts";
import { Lease } from "../store/lease.ts";
import { StateStore } from "../store/state-store.ts";
import { refreshViews } from "../views/views.ts";
import { logLine, progressFor } from "./progress.ts";
import { runConnection, summaryOf } from "./run-connection.ts";
import { Slots } from "./slots.ts";
import type { SyncContext } from "./transfer.ts";

export interface SyncOptions extends ProjectOptions, ClientOption {
  parallel: number;
  /** A log gets only warnings and each connection's last line. */
  brief?: boolean | undefined;
}

/** Runs connections side by side. */
export async function runConnections(
  host: Host,
  project: Project,
  warehouse: Warehouse,
  connections: Connection[],
  { parallel, brief = false }: SyncOptions,
): Promise<ExitCode> {
  const channels = channelsOf(project);
  const signal = host.catchInterrupt();
  setMaxListeners(0, signal);
  const store = new StateStore(warehouse);
  await store.create();
  const lease = new Lease(store, isEmbedded(project));
  const progress = progressFor(host, brief);
  try {
    const leftBehind = await historyLeftBehind(project, warehouse);
    if (leftBehind) progress.note("warning", leftBehind);
    const holders = await lease.take(connections.map(({ key }) => key));
    const [states, runs] = await Promise.all([store.read("state"), store.read("run")]);
    const target = warehouseSettingsOf(project);
    const context: SyncContext = {
      clock: host.clock,
      signal,
      sharedValues: new Map(),
      target,
      store,
      states,
      progress,
    };
    const slots = new Slots(parallel);
    const ended: Ended[] = [];
    let failed = false;
    let warehouseError: unknown;

    async function runOne(connection: Connection): Promise<void> {
      const { key } = connection;
      const finished = await slots.run((idle) => runConnection(connection, runs.get(key), context, idle));
      const { run } = finished;
      failed ||= run.outcome === "failed";
      try {
        await store.save("run", [key, run]);
        const tables = signal.aborted ? [] : await surveyConnection(warehouse, connection, states, run, run.at);
        ended.push({ connection, ...finished, tables });
        progress.finish(connection, ...summaryOf(finished, tables));
      } catch (error) {
        warehouseError ??= error;
        progress.finish(connection, "bad", [...new Set([...finished.transferred.errors, messageOf(error)])].join(" "));
      }
      await lease.release(key);
    }

    await Promise.all(
      connections.map(async (connection) => {
        const holder = holders.get(connection.key);
        if (!holder) return runOne(connection);
        progress.finish(connection, "warning", `already running, as process ${holder.pid} on ${holder.host}.`);
        if (channels.length === 0) return;
        // A sync that hangs tells nothing itself, so its late days are told from here.
        const tables = await surveyConnection(
          warehouse,
          connection,
          states,
          runs.get(connection.key),
          host.clock.now(),
        );
        ended.push({ connection, run: undefined, tables });
      }),
    );
    if (signal.aborted) return EXIT.interrupted;
    for (const warning of await refreshViews(warehouse, project)) progress.note("warning", warning);
    if (warehouseError) throw new Error(`The warehouse took no record of this sync. ${messageOf(warehouseError)}`);
    const now = host.clock.now();
    const reminders = remindersOf(project.variables, connections, now);
    if (channels.length === 0) for (const { text } of reminders) progress.note("warning", text);
    else {
      const deliver = deliveryTo(channels, progress.note);
      ended.sort((a, b) => a.connection.id - b.connection.id);
      const sent = [
        await tellRecovery(deliver, project.path),
        await notify(deliver, store, ended, now),
        await remind(deliver, store, reminders),
      ];
      failed ||= sent.includes(false);
    }
    if (failed) return EXIT.failed;
    return holders.size > 0 ? EXIT.busy : EXIT.ok;
  } finally {
    progress.close();
    await lease.end();
  }
}

export async function sync(host: Host, ids: string[], options: SyncOptions): Promise<ExitCode> {
  let failedPart: FailedPart = "the settings";
  try {
    const project = await openProject(host, options);
    const connections = chooseConnections(project, ids, options);
    channelsOf(project);
    failedPart = "the warehouse";
    shareWarehouse(host);
    return await withWarehouse(project, (warehouse) => runConnections(host, project, warehouse, connections, options));
  } catch (error) {
    // Someone at a terminal sees the error. A scheduled sync may write to a terminal too, but has no input from it.
    const isWatched = host.stderr.isTTY && host.stdin.isTTY;
    // If "notify" itself can't be read, there is nobody to tell.
    const project = isWatched ? undefined : readProject(host, options, "notify");
    await project
      ?.then((read) => tellOutage(deliveryTo(channelsOf(read), logLine(host)), read.path, failedPart, error))
      .catch(() => {});
    throw error;
  }
}
