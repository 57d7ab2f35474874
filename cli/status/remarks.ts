import { type DaySet, describeDays } from "#shared/days/ranges";
import type { Style } from "../terminal/screen.ts";
import type { DayStates, WaitReason } from "./day-states.ts";

const WAITING: Record<WaitReason, string> = {
  paused: "Waiting, as the connection is paused",
  not_due: "Waiting, as they are not due yet",
  ordered: "Waiting, as Yandex is preparing them",
  backlog: "Waiting in a backlog that is shrinking",
};

export const HELD: Record<keyof DayStates["held"], string> = {
  imported: "We did not load them",
  fallen: "Yandex's totals have fallen by over half, as in an outage or with narrowed rights",
  other_settings: "They were loaded with other fields, goals or VAT",
};

/** The lines under a table's calendar, which name each day that is not simply loaded. */
export function remarksOn(days: DayStates): { text: string; style: Style }[] {
  const remarks: [label: string, days: DaySet, style: Style][] = [
    ["Missing", days.missing, "red"],
    ["Differing from Yandex", days.differing, "yellow"],
    ...Object.entries(HELD).map(([reason, why]): [string, DaySet, Style] => [
      `${why}, so only "romi reload" replaces`,
      days.held[reason as keyof typeof HELD],
      "yellow",
    ]),
    ...Object.entries(WAITING).map(([reason, label]): [string, DaySet, Style] => [
      label,
      days.waitingFor[reason as WaitReason],
      "dim",
    ]),
    ["Yandex's own rows don't add up to its totals", days.ownGaps, "dim"],
  ];
  return remarks.flatMap(([label, set, style]) =>
    set.length > 0 ? { text: `${label}: ${describeDays(set)}`, style } : [],
  );
}
