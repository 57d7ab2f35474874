import { countDays, describeDays, union } from "#shared/days/ranges";
import { describeCorrection, sumOfCorrections } from "#shared/tables/corrections";
import { checkResultOf } from "../listener.ts";
import type { Connection } from "../project/connections.ts";
import { dayStates } from "../status/day-states.ts";
import type { TableSurvey } from "../status/survey.ts";
import type { RunRecord } from "../store/records.ts";
import type { Mark } from "../terminal/screen.ts";
import { counted } from "../terminal/text.ts";
import type { Idle } from "./slots.ts";
import { type SyncContext, type Transferred, transfer } from "./transfer.ts";
import { LastingWarnings } from "./warnings.ts";

interface Finished {
  run: RunRecord;
  transferred: Transferred;
}

async function load(
  connection: Connection,
  blocked: boolean,
  context: SyncContext,
  idle: Idle,
  result: Transferred,
): Promise<void> {
  const { clock, sharedValues, signal, progress } = context;
  if (connection.config.paused || signal.aborted) return;
  progress.step(connection, "started");
  const check = blocked && (await idle(checkResultOf(connection.source, connection.settings, { clock, sharedValues })));
  if (check && !check.passed) Object.assign(result, { errors: [check.message], refused: true });
  else if (!signal.aborted) await transfer(connection, context, idle, result);
}

/** Runs a connection. After an access error, it orders nothing until its check passes. */
export async function runConnection(
  connection: Connection,
  last: RunRecord | undefined,
  context: SyncContext,
  idle: Idle,
): Promise<Finished> {
  const warnings = new LastingWarnings(last?.warned, context.clock.now());
  const transferred: Transferred = {
    days: [],
    rows: 0,
    corrections: new Map(),
    errors: [],
    refused: false,
    tableFailed: false,
    warnings,
  };
  const blocked = last?.blocked ?? false;
  await load(connection, blocked, context, idle, transferred);
  const at = context.clock.now();
  const { errors, refused } = transferred;
  const ending = (run: Omit<RunRecord, "at">): Finished => ({
    transferred,
    run: { at, ...run, warned: warnings.seen },
  });
  if (connection.config.paused) return ending({ outcome: "paused", blocked, lastError: last?.lastError });
  if (context.signal.aborted) return ending({ outcome: "interrupted", blocked, lastError: last?.lastError });
  if (errors.length === 0) return ending({ outcome: "succeeded", blocked: false });
  return ending({ outcome: "failed", blocked: refused, lastError: { at, message: errors.join(" ") } });
}

/** The line with which a connection ends. */
export function summaryOf({ run, transferred }: Finished, tables: TableSurvey[]): [Mark, string] {
  const { days, rows, corrections } = transferred;
  const loaded = days.length > 0 ? `loaded ${counted(countDays(days), "day")}, ${counted(rows, "row")}.` : undefined;
  if (run.outcome === "paused") return ["item", 'paused. Set "paused" to false, and it catches up.'];
  if (run.outcome === "interrupted") return ["warning", "interrupted. The next sync goes on from here."];
  if (run.outcome === "failed") {
    const blocked = run.blocked && "It orders nothing until its check passes.";
    return ["bad", [loaded, run.lastError?.message, blocked].filter(Boolean).join(" ")];
  }
  const states = tables.flatMap(({ facts }) =>
    facts ? { ...dayStates(facts, run.at), reload: facts.cursor?.reload } : [],
  );
  const left = union(...states.flatMap(({ waiting, missing, reload }) => [waiting, missing, reload?.left ?? []]));
  const differing = union(...states.map((each) => each.differing));
  const sentences = [
    loaded ?? "nothing new.",
    ...Array.from(
      corrections,
      ([table, all]) => `Corrected in ${table}, ${describeCorrection(sumOfCorrections(all))}.`,
    ),
    left.length > 0 && `Left to the next sync: ${describeDays(left)}.`,
    differing.length > 0 && `Differing from Yandex: ${describeDays(differing)}.`,
  ];
  return ["good", sentences.filter(Boolean).join(" ")];
}
