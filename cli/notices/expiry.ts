import { type Day, daysBetween, today } from "#shared/days/calendar";
import type { Connection } from "../project/connections.ts";
import type { Variables } from "../project/env-file.ts";
import { expiriesOf } from "../project/token-expiry.ts";
import { USUAL_TOKEN_NAME } from "../setup/token.ts";
import type { StateStore } from "../store/state-store.ts";
import type { Deliver } from "./deliver.ts";
import { noticeOf } from "./news.ts";

const DAYS_AHEAD = 21;

export interface Reminder {
  name: string;
  day: Day;
  text: string;
}

/** One for each token of these connections that expires within three weeks. */
export function remindersOf(variables: Variables, connections: Connection[], now: number): Reminder[] {
  const tokens = connections.flatMap(({ config }) => (config.paused ? [] : config.access_token));
  return expiriesOf(variables, tokens)
    .filter(({ day }) => day >= today(now) && daysBetween(today(now), day) <= DAYS_AHEAD)
    .map(({ name, day }) => {
      const command = name === USUAL_TOKEN_NAME ? "romi auth" : `romi auth --token-name ${name}`;
      return { name, day, text: `The token in ${name} expires on ${day}. Run "${command}" before then.` };
    });
}

/** Sends each reminder once. Answers with false if one did not go out. */
export async function remind(deliver: Deliver, store: StateStore, reminders: Reminder[]): Promise<boolean> {
  let allSent = true;
  for (const { name, day, text } of reminders) {
    if ((await store.read("reminded")).get(name) === day) continue;
    if (await deliver(noticeOf(`the token expires on ${day}`, text))) await store.save("reminded", [name, day]);
    else allSent = false;
  }
  return allSent;
}
