import type { DaySet } from "#shared/days/ranges";
import type { Connection } from "../project/connections.ts";
import { lateDays } from "../status/day-states.ts";
import type { TableSurvey } from "../status/survey.ts";
import type { RunRecord, Told } from "../store/records.ts";
import type { StateStore } from "../store/state-store.ts";
import { type ConnectionHealth, newsOf } from "./letters.ts";
import { type MailSettings, sendMail } from "./mail.ts";

export interface Ended {
  connection: Connection;
  run: RunRecord;
  tables: TableSurvey[];
}

function lateByTable({ tables, run }: Ended): Record<string, DaySet> {
  const late = tables.map(({ name, facts }) => [name, facts ? lateDays(facts, run.at) : []] as const);
  return Object.fromEntries(late.filter(([, days]) => days.length > 0));
}

/** Mails what has changed. News counts as told only once its letter is out, so a failed one goes with the next sync. */
export async function notify(mail: MailSettings, store: StateStore, ended: Ended[]): Promise<string[]> {
  const before = await store.read("told");
  const connections = ended.map((one): ConnectionHealth => {
    const { key, title } = one.connection;
    const blockedBy = one.run.blocked ? (one.run.lastError?.message ?? "") : undefined;
    return { key, title, blockedBy, late: lateByTable(one), told: before.get(key) ?? { blocked: false, late: {} } };
  });
  const told = new Map<ConnectionHealth, Told>(
    connections.map((one) => [one, { blocked: one.blockedBy !== undefined, late: one.late }]),
  );

  const news = newsOf(connections);
  const subjects = news.map(({ letter }) => letter.subject);
  try {
    for (; news[0]; news.shift()) await sendMail(mail, news[0].letter);
    return subjects;
  } finally {
    for (const { about, tells } of news) {
      for (const one of about) Object.assign(told.get(one) ?? {}, { [tells]: one.told[tells] });
    }
    await store.save("told", ...Array.from(told, ([{ key }, value]): [string, Told] => [key, value]));
  }
}
