// The short form of `status`, for several clients.
import type { Mark } from "../terminal/screen.ts";
import { counted, moscowTime } from "../terminal/text.ts";
import { type ConnectionStatus, countDaysIn, type TableStatus } from "./overview.ts";

const FAULTS = { blocked: "stopped", failed: "failed", interrupted: "interrupted" } as const;
const OTHER_STATES = { running: "running now", paused: "paused", "not run": "not run yet" } as const;

export const hasTroubledDays = (table: TableStatus): boolean =>
  countDaysIn([table], "missing") + countDaysIn([table], "differing") > 0;

export const isTroubled = ({ state, tables }: ConnectionStatus): boolean =>
  state in FAULTS || tables.some(hasTroubledDays);

/** One line for each client, in the order of romi.yaml. */
export function clientLines(connections: ConnectionStatus[]): [Mark, string][] {
  const clients = [...new Set(connections.map(({ connection }) => connection.client))];
  return clients.map((client) => {
    const own = connections.filter(({ connection }) => connection.client === client);
    const tables = own.flatMap((one) => one.tables);
    const states = Object.entries({ ...FAULTS, ...OTHER_STATES }).flatMap(([state, text]) => {
      const sources = own.filter((one) => one.state === state).map(({ connection }) => connection.source.title);
      return sources.length > 0 ? `${[...new Set(sources)].join(" and ")} ${text}` : [];
    });
    const days = (["missing", "differing", "waiting"] as const).flatMap((state) => {
      const count = countDaysIn(tables, state);
      return count > 0 ? `${counted(count, "day")} ${state}` : [];
    });
    const lastRun = Math.max(...own.map(({ run }) => run?.at ?? 0));
    const parts = [counted(own.length, "connection"), ...states, ...days, lastRun && `last run ${moscowTime(lastRun)}`];
    const isBad = countDaysIn(tables, "missing") > 0 || own.some(({ state }) => ["blocked", "failed"].includes(state));
    const mark = isBad ? "bad" : own.some(isTroubled) ? "warning" : "good";
    return [mark, `${client ?? "No client"}: ${parts.filter(Boolean).join(", ")}`];
  });
}
