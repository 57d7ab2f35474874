import { setMaxListeners } from "node:events";
import type { Warehouse } from "#destination/index";
import { messageOf } from "#shared/errors";
import { BusyError, EXIT, type ExitCode } from "../exit-codes.ts";
import type { Host } from "../host.ts";
import { type Connection, chooseConnections } from "../project/connections.ts";
import { openProject, type Project, type ProjectOptions } from "../project/project.ts";
import { isEmbedded, shareWarehouse, warehouseSettingsOf, withWarehouse } from "../project/warehouse.ts";
import { surveyConnection } from "../status/survey.ts";
import { Lease } from "../store/lease.ts";
import { StateStore } from "../store/state-store.ts";
import { Screen } from "../terminal/screen.ts";
import { refreshViews } from "../views/views.ts";
import { mailSettingsOf } from "./mail.ts";
import { type Ended, notify } from "./notify.ts";
import { tellOutage, tellRecovery } from "./outage.ts";
import { progressFor } from "./progress.ts";
import { runConnection, summaryOf } from "./run-connection.ts";
import { Slots } from "./slots.ts";
import type { Session } from "./transfer.ts";

export interface SyncOptions extends ProjectOptions {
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
  const mail = mailSettingsOf(project);
  const signal = host.catchInterrupt();
  setMaxListeners(0, signal);
  const store = new StateStore(warehouse);
  await store.create();
  const lease = new Lease(store, isEmbedded(project));
  const progress = progressFor(host, brief);
  try {
    const holders = await lease.take(connections.map(({ key }) => key));
    const [states, runs] = await Promise.all([store.read("state"), store.read("run")]);
    const target = warehouseSettingsOf(project);
    const session: Session = { clock: host.clock, signal, sharedValues: new Map(), target, store, states, progress };
    const slots = new Slots(parallel);
    const ended: Ended[] = [];
    let failed = false;

    async function runOne(connection: Connection): Promise<void> {
      const { key } = connection;
      const finished = await slots.run((idle) => runConnection(connection, runs.get(key), session, idle));
      const { run } = finished;
      failed ||= run.outcome === "failed";
      try {
        await store.save("run", [key, run]);
        const tables = signal.aborted ? [] : await surveyConnection(warehouse, connection, states, run, run.at);
        ended.push({ connection, run, tables });
        progress.finish(connection, ...summaryOf(finished, tables));
      } catch (error) {
        failed = true;
        progress.finish(connection, "bad", [...new Set([...finished.transferred.errors, messageOf(error)])].join(" "));
      }
      await lease.release(key);
    }

    await Promise.all(
      connections.map(async (connection) => {
        const holder = holders.get(connection.key);
        if (!holder) return runOne(connection);
        progress.finish(connection, "warning", `already running, as process ${holder.pid} on ${holder.host}.`);
      }),
    );
    if (signal.aborted) return EXIT.interrupted;
    for (const warning of await refreshViews(warehouse, project)) progress.note("warning", warning);
    const mailed = mail ? [...(await tellRecovery(mail, project)), ...(await notify(mail, store, ended))] : [];
    for (const subject of mailed) progress.note("item", `Mailed "${subject}".`);
    if (failed) return EXIT.failed;
    return holders.size > 0 ? EXIT.busy : EXIT.ok;
  } finally {
    progress.close();
    await lease.end();
  }
}

export async function sync(host: Host, ids: string[], options: SyncOptions): Promise<ExitCode> {
  const project = await openProject(host, options);
  const connections = chooseConnections(project, ids);
  const mail = mailSettingsOf(project);
  shareWarehouse(host);
  let opened = false;
  try {
    return await withWarehouse(project, (warehouse) => {
      opened = true;
      return runConnections(host, project, warehouse, connections, options);
    });
  } catch (error) {
    if (mail && !opened && !(error instanceof BusyError)) {
      await tellOutage(mail, project, error).catch((failure: unknown) =>
        new Screen(host.stderr, host.env).tell("bad", messageOf(failure)),
      );
    }
    throw error;
  }
}
