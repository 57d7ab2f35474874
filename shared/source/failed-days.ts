import type { Cursor } from "../days/cursor.ts";
import { alwaysFailingDays, RUNS_A_DAY_MAY_FAIL } from "../days/outcome.ts";
import { type DaySet, describeDays, intersect, subtract, union } from "../days/ranges.ts";
import { messageOf, TransientError } from "../errors.ts";

export interface FailedDays {
  days: DaySet;
  error: unknown;
}

const CAUSES_NAMED = 3;

function describe(failures: FailedDays[]): string {
  const causes = [...new Set(failures.map(({ error }) => messageOf(error)))];
  const more = causes.length > CAUSES_NAMED ? " The log has the other causes." : "";
  return `${describeDays(union(...failures.map(({ days }) => days)))}. ${causes.slice(0, CAUSES_NAMED).join(" ")}${more}`;
}

/** Sums up a stream's failed days: an error that fails the run, and under Airbyte a warning for the days that always fail. */
export function reportFailedDays(
  table: string,
  cursor: Cursor,
  failures: FailedDays[],
  underAirbyte: boolean,
): { error?: Error; warning?: string } {
  const only = (pick: (days: DaySet, repeated: DaySet) => DaySet): FailedDays[] =>
    failures
      .map(({ days, error }) => ({ days: pick(days, underAirbyte ? alwaysFailingDays(cursor) : []), error }))
      .filter(({ days }) => days.length > 0);
  const [fresh, repeated] = [only(subtract), only(intersect)];
  const Failure = fresh.every(({ error }) => error instanceof TransientError) ? TransientError : Error;
  return {
    error:
      fresh.length > 0
        ? new Failure(`${table}: the next run tries these failed days again: ${describe(fresh)}`)
        : undefined,
    warning:
      repeated.length > 0
        ? `${table}: these days have failed over ${RUNS_A_DAY_MAY_FAIL} runs and stay due: ${describe(repeated)}`
        : undefined,
  };
}
