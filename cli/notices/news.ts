// What a sync has to tell, given what earlier ones have told. Pure functions.
import { createHash } from "node:crypto";
import { type DaySet, describeDays, intersect } from "#shared/days/ranges";
import { excerpt } from "#shared/http/redaction";
import type { RunRecord, Told } from "../store/records.ts";
import { counted, printable } from "../terminal/text.ts";
import type { Notice } from "./channels.ts";

export interface Health {
  key: string;
  title: string;
  /** Its login, counter or site, which its errors may name. */
  account: string;
  /** `undefined` if another sync is running it. */
  outcome: RunRecord["outcome"] | undefined;
  /** The error of a run that loaded nothing. */
  stoppedBy: string | undefined;
  /** It orders nothing until its check passes. */
  blocked: boolean;
  /** By table: the days that are over 48 hours late. */
  late: Record<string, DaySet>;
  /** By table: the days that differ from Yandex and that only a reload may replace. */
  held: Record<string, DaySet>;
  told: Told;
}

export interface News {
  notice: Notice;
  about: Health[];
  /** The keys of `told` that must keep their old values if the notice does not go out. */
  tells: (keyof Told)[];
}

const CAUSES_SHOWN = 4;
const NAMES_SHOWN = 5;
const LONGEST_CAUSE = 600;
/** The end of a long message varies from run to run, as it lists days and quotes the server. */
const WORDS_OF_A_CAUSE = 12;

export function fingerprint(text: string): string {
  return createHash("sha256").update(text).digest("base64url").slice(0, 8);
}

/** The same for one fault on any day and in any connection. */
function causeOf({ stoppedBy = "", account }: Health): string {
  const words = stoppedBy.toLowerCase().split(/\s+/);
  const general = words.filter((word) => !word.includes(account.toLowerCase()) && !/\d|^(to|and)$/.test(word));
  return fingerprint(general.slice(0, WORDS_OF_A_CAUSE).join(" "));
}

/** What has been told once all notices about a connection are out. */
export function toldAfter(one: Health): Told {
  const { blocked, late, held, stoppedBy, outcome, told } = one;
  if (stoppedBy !== undefined) {
    const causes = [...new Set([...(told.causes ?? []), causeOf(one)])];
    return { blocked: blocked || told.blocked, late, held, causes };
  }
  // A failed run does not count as working again, unless the connection had been blocked. Otherwise, with one day that
  // keeps failing, hourly syncs would send "working again" and "stopped" in turns.
  const works = outcome === "succeeded" || (outcome === "failed" && told.blocked);
  return works ? { blocked: false, late, held } : { ...told, late, held };
}

/** A record from before `causes` existed has only `blocked`. */
const wasStopped = ({ blocked, causes }: Told): boolean => blocked || causes !== undefined;

function isNewlyStopped(one: Health): boolean {
  const { stoppedBy, blocked, told } = one;
  return stoppedBy !== undefined && !(blocked && told.blocked) && !told.causes?.includes(causeOf(one));
}

/** Days that adjoin those in an earlier notice are the same trouble, a day later. */
function hasNewDays(one: Health, kind: "late" | "held"): boolean {
  return Object.entries(one[kind]).some(([table, days]) =>
    days.some((range) => intersect([range], one.told[kind]?.[table] ?? []).length === 0),
  );
}

function firstOf(items: string[], shown: number): string[] {
  return items.length > shown + 1 ? [...items.slice(0, shown), `and ${items.length - shown} more`] : items;
}

const namesOf = (group: Health[]): string =>
  firstOf(
    group.map(({ title }) => title),
    NAMES_SHOWN,
  ).join(", ");

/** One paragraph for each cause, in the words of the first connection that has it. */
function causesOf(stopped: Health[]): string[] {
  const groups = new Map<string, Health[]>();
  for (const one of stopped) groups.set(causeOf(one), [...(groups.get(causeOf(one)) ?? []), one]);
  const paragraphs = [...groups.values()].map(([first, ...others]) => {
    const same = others.length > 0 ? ` The same for ${namesOf(others)}.` : "";
    return `${first?.title}: ${excerpt(first?.stoppedBy ?? "", LONGEST_CAUSE)}${same}`;
  });
  return firstOf(paragraphs, CAUSES_SHOWN);
}

function tablesOf(about: Health[], kind: "late" | "held"): string[] {
  const lines = about.flatMap((one) =>
    Object.entries(one[kind]).map(([name, days]) => `${name}: ${describeDays(days)}`),
  );
  return firstOf(lines, NAMES_SHOWN);
}

const KINDS: { subject: string; tells: News["tells"]; is(one: Health): boolean; text(about: Health[]): string[] }[] = [
  {
    subject: "stopped",
    tells: ["blocked", "causes"],
    is: isNewlyStopped,
    text: (about) => [...causesOf(about), "Each sync tries again, and then loads the days that were missed."],
  },
  {
    subject: "working again",
    tells: ["blocked", "causes"],
    is: (one) => wasStopped(one.told) && !wasStopped(toldAfter(one)),
    text: (about) => [`${namesOf(about)}.`, "The days that were missed come back by themselves."],
  },
  {
    subject: "days over 48 hours late",
    tells: ["late"],
    // The late days of a stopped connection need no notice besides the one that it has stopped.
    is: (one) => one.stoppedBy === undefined && hasNewDays(one, "late"),
    text: (about) => [
      ...tablesOf(about, "late"),
      '"romi status" shows the last error. Each sync tries these days again.',
    ],
  },
  {
    subject: "days differ from Yandex",
    tells: ["held"],
    is: (one) => hasNewDays(one, "held"),
    text: (about) => [
      ...tablesOf(about, "held"),
      'No sync replaces them: "romi status" says why, and "romi reload" does it.',
    ],
  },
];

/** At most one notice of each kind, however many connections share the news. */
export function newsOf(connections: Health[]): News[] {
  return KINDS.flatMap(({ subject, tells, is, text }) => {
    const about = connections.filter(is);
    const [first, second] = about;
    if (!first) return [];
    const who = second ? counted(about.length, "connection") : first.title;
    return [{ notice: noticeOf(`${subject}: ${who}`, ...text(about)), about, tells }];
  });
}

export function noticeOf(subject: string, ...paragraphs: string[]): Notice {
  return { subject: printable(`romi: ${subject}`), text: `${paragraphs.map(printable).join("\n\n")}\n` };
}
