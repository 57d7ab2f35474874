import { type DaySet, describeDays, intersect } from "#shared/days/ranges";
import type { Told } from "../store/records.ts";
import { counted, printable } from "../terminal/text.ts";
import type { Letter } from "./mail.ts";

export interface ConnectionHealth {
  key: string;
  title: string;
  told: Told;
  /** The access error, while it lasts. */
  blockedBy: string | undefined;
  /** By table. */
  late: Record<string, DaySet>;
}

interface News {
  letter: Letter;
  about: ConnectionHealth[];
  /** Which part of `told` the letter brings up to date. */
  tells: keyof Told;
}

/** Days that adjoin those already told of are the same delay, one day longer. */
function isNew(days: DaySet, told: DaySet): boolean {
  return days.some((range) => intersect([range], told).length === 0);
}

/** At most one letter of each kind, however many connections share the news. */
export function newsOf(connections: ConnectionHealth[]): News[] {
  const kinds: { subject: string; tells: keyof Told; lines(one: ConnectionHealth): string[] | false; end: string }[] = [
    {
      subject: "stopped",
      tells: "blocked",
      lines: ({ blockedBy, told }) => blockedBy !== undefined && !told.blocked && [blockedBy],
      end: "Nothing is ordered until the check passes. Each sync tries it, and then loads the days that were missed.",
    },
    {
      subject: "working again",
      tells: "blocked",
      lines: ({ blockedBy, told }) => blockedBy === undefined && told.blocked && [],
      end: "The days that were missed come back by themselves.",
    },
    {
      subject: "days over 48 hours late",
      tells: "late",
      lines: ({ late, told }) =>
        Object.entries(late).some(([table, days]) => isNew(days, told.late[table] ?? [])) &&
        Object.entries(late).map(([table, days]) => `${table}: ${describeDays(days)}`),
      end: '"romi status" shows the last error. Each sync tries these days again.',
    },
  ];
  return kinds.flatMap(({ subject, tells, lines, end }) => {
    const about = connections.filter(lines);
    const [first, second] = about;
    if (!first) return [];
    const who = second ? counted(about.length, "connection") : first.title;
    const parts = about.map((one) => [one.title, ...(lines(one) || [])].map(printable).join("\n  "));
    const letter = { subject: printable(`romi: ${subject}: ${who}`), text: `${[...parts, end].join("\n\n")}\n` };
    return [{ letter, about, tells }];
  });
}
