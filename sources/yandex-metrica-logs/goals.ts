import { messageOf, OutputClosedError } from "#shared/errors";
import type { Log } from "#shared/protocol/output";
import type { Stream } from "#shared/source/source";
import type { Table } from "#shared/tables/table";
import type { CounterApi, Goal } from "./api.ts";

/** The counter's goals and their steps, deleted ones included, since old visits carry their ids. */
export function goalsStream(table: Table, api: CounterApi, live: () => Promise<Goal[]>, log: Log): Stream {
  /** Only a warning: an error would fail the run, and `romi` would hold back the visits of a connection that lacks a right. */
  function warn(what: string): (error: unknown) => undefined {
    return (error) => {
      if (error instanceof OutputClosedError) throw error;
      log.warn(`${table.name}: ${what} can't be read now. The table keeps those it has. ${messageOf(error)}`);
      return undefined;
    };
  }

  return {
    table,
    async advance(work) {
      const current = await live().catch(warn("the goals"));
      if (!current) return undefined;
      const deleted = (await api.goals(true).catch(warn("the deleted goals"))) ?? [];
      const byId = new Map([...deleted, ...current].map((goal) => [goal.id, goal]));
      await work.storeSnapshot(
        Array.from(byId.values(), ({ id, name, type, parentId }) => ({
          GoalID: id,
          Name: name,
          Type: type,
          ParentID: parentId,
          Counter: api.id,
        })),
      );
      return undefined;
    },
  };
}
