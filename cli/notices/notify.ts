import { type DaySet, union } from "#shared/days/ranges";
import { type Connection, settingOf } from "../project/connections.ts";
import { dayStates, lateDays, type TableFacts } from "../status/day-states.ts";
import type { TableSurvey } from "../status/survey.ts";
import type { RunRecord, Told } from "../store/records.ts";
import type { StateStore } from "../store/state-store.ts";
import type { Transferred } from "../sync/transfer.ts";
import type { Deliver } from "./deliver.ts";
import { type Health, newsOf, toldAfter } from "./news.ts";

export interface Ended {
  connection: Connection;
  /** `undefined` if another sync is running it. */
  run: RunRecord | undefined;
  transferred?: Pick<Transferred, "days" | "tableFailed">;
  tables: TableSurvey[];
}

/**
 * Whether a failed run calls for the notice "stopped". It does if access or a table is refused. Otherwise it does only if
 * the run loaded no day, and no earlier notice has reported late days of this connection.
 */
function isStopped({ run, transferred }: Ended, told: Told): boolean {
  if (run?.outcome !== "failed" || !transferred) return false;
  return run.blocked || transferred.tableFailed || transferred.days.length + Object.keys(told.late).length === 0;
}

function healthOf(ended: Ended, told: Told, now: number): Health {
  const { connection, run, tables } = ended;
  const { key, title, settings, source } = connection;
  function byTable(daysOf: (facts: TableFacts) => DaySet): Record<string, DaySet> {
    const all = tables.map(({ name, facts }) => [name, facts ? daysOf(facts) : []] as const);
    return Object.fromEntries(all.filter(([, days]) => days.length > 0));
  }
  const account = String(settingOf(settings, source.accountKey)).replace(/^https?:\/\/|\/$/g, "");
  return {
    key,
    title,
    account,
    outcome: run?.outcome,
    stoppedBy: isStopped(ended, told) ? run?.lastError?.message : undefined,
    blocked: run?.blocked ?? false,
    late: byTable((facts) => lateDays(facts, now)),
    held: byTable((facts) => union(...Object.values(dayStates(facts, now).held))),
    told,
  };
}

/** Tells what has changed. A notice that does not go out is tried again by the next sync, and this answers with false. */
export async function notify(deliver: Deliver, store: StateStore, ended: Ended[], now: number): Promise<boolean> {
  const before = await store.read("told");
  const connections = ended.map((one) =>
    healthOf(one, before.get(one.connection.key) ?? { blocked: false, late: {} }, now),
  );
  const after = new Map(connections.map((one) => [one, toldAfter(one)]));
  let allSent = true;
  for (const { notice, about, tells } of newsOf(connections)) {
    if (await deliver(notice)) continue;
    allSent = false;
    for (const one of about) for (const key of tells) Object.assign(after.get(one) ?? {}, { [key]: one.told[key] });
  }
  await store.save("told", ...Array.from(after, ([{ key }, value]): [string, Told] => [key, value]));
  return allSent;
}
