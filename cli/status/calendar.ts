import { addDays, type Day } from "#shared/days/calendar";
import { daysOf } from "#shared/days/ranges";
import type { Screen, Style } from "../terminal/screen.ts";
import { counted } from "../terminal/text.ts";
import { DAY_STATES, type DayState, type DayStates } from "./day-states.ts";

/** Each state has its own sign, so that the calendar reads without colour too. */
const LOOKS: Record<DayState, { sign: string; style: Style; name: string }> = {
  loaded: { sign: "■", style: "green", name: "loaded" },
  changing: { sign: "□", style: "cyan", name: "still changing" },
  empty: { sign: "○", style: "dim", name: "empty" },
  waiting: { sign: "…", style: "yellow", name: "waiting" },
  differing: { sign: "≠", style: "yellow", name: "differing" },
  missing: { sign: "✗", style: "red", name: "missing" },
};
const DATES = Array.from({ length: 31 }, (_, n) => n + 1);
const INDENT = "    ";
const MONTH_WIDTH = "2026-12  ".length;

export function drawLegend(screen: Screen): string {
  return DAY_STATES.map((state) => LOOKS[state])
    .map(({ sign, style, name }) => `${screen.paint(style, sign)} ${screen.paint("dim", name)}`)
    .join("   ");
}

export function drawRuler(screen: Screen): string {
  const marks = DATES.map((date) => String(date === 1 || date % 5 === 0 ? date : "").padEnd(2));
  return INDENT + " ".repeat(MONTH_WIDTH) + screen.paint("dim", marks.join("").trimEnd());
}

/** One line for each of the last `months` months that has days, and for each earlier one with missing or differing days. */
export function drawCalendar(screen: Screen, states: DayStates, months: number): string[] {
  const stateOf = new Map<Day, DayState>(
    DAY_STATES.flatMap((state) => daysOf(states[state]).map((day) => [day, state])),
  );
  const monthsOf = (days: Iterable<Day>): string[] => [...new Set(Array.from(days, (day) => day.slice(0, 7)))].sort();
  const all = monthsOf(stateOf.keys());
  const lacking = monthsOf(daysOf([...states.missing, ...states.differing]));
  const shown = all.filter((month, n) => n >= all.length - months || lacking.includes(month));

  const lines = shown.map((month) => {
    const signs = DATES.map((date) => addDays(`${month}-01`, date - 1))
      .filter((day) => day.startsWith(month))
      .map((day) => {
        const state = stateOf.get(day);
        return state ? screen.paint(LOOKS[state].style, LOOKS[state].sign) : screen.paint("dim", "·");
      });
    return screen.paint("dim", month.padEnd(MONTH_WIDTH)) + signs.join(" ");
  });
  const hidden = all.length - shown.length;
  const more = screen.paint("dim", `${counted(hidden, "earlier month")} with no day missing; --months shows more`);
  return (hidden > 0 ? [more, ...lines] : lines).map((line) => INDENT + line);
}
