// A figure by day, as static SVG. D3 gives the scales, the ticks and the line.
// Positions across are in percent, so a chart fits any width while its text keeps its size.
import { scaleBand, scaleLinear } from "d3-scale";
import { area, line } from "d3-shape";
import type { Element } from "hast";
import { h, s } from "hastscript";
import type { Day } from "#shared/days/calendar";
import { setOf } from "#shared/days/ranges";
import type { Unit } from "../../columns.ts";
import type { Dictionary } from "../../words/dictionary.ts";

export interface Series {
  title: string;
  unit: Unit;
  /** Every day of the period. `null` is not measured. */
  points: Point[];
}

interface Point {
  day: Day;
  value: number | null;
}

const HEIGHT = 150;
/** More days than this are drawn as a line. */
const MOST_BARS = 62;

const rounded = (value: number): number => Math.round(100 * value) / 100;
const percent = (value: number): string => `${rounded(value)}%`;

/** As many as fit a phone: each day of a week, some days of up to two months, and else the first days of months. */
function labelledDays(words: Dictionary, points: Point[]): [Day, string][] {
  const days = points.map(({ day }) => day).filter((day) => points.length <= MOST_BARS || day.endsWith("-01"));
  const needsYear = points.length > 366;
  const every = days.length <= 7 ? 1 : Math.ceil(days.length / (needsYear ? 3 : 6));
  return days.filter((_, n) => n % every === 0).map((day) => [day, needsYear ? words.month(day) : words.shortDay(day)]);
}

/** Nothing for a single day, or for a figure that no day has. */
export function chart(words: Dictionary, { title, unit, points }: Series): Element | undefined {
  const values = points.flatMap(({ value }) => value ?? []);
  if (points.length < 2 || values.length === 0) return undefined;
  const x = scaleBand(
    points.map(({ day }) => day),
    [0, 100],
  );
  const y = scaleLinear([Math.min(0, ...values), Math.max(1, ...values)], [HEIGHT, 0]).nice(4);
  const left = (day: Day): number => x(day) ?? 0;
  const middle = (day: Day): number => left(day) + x.step() / 2;
  const top = (value: number | null): number => rounded(y(value ?? 0));
  const isKnown = ({ value }: Point): boolean => value !== null;

  const grid = y
    .ticks(4)
    .filter(Number.isInteger)
    .flatMap((tick) => [
      s("line", { class: tick === 0 ? "axis" : "grid", x2: "100%", y1: top(tick), y2: top(tick) }),
      s("text.y", { x: -8, y: top(tick) + 4 }, words.shortFigure(tick)),
    ]);
  const dayLabels = labelledDays(words, points).map(([day, label]) =>
    s("text.x", { x: percent(middle(day)), y: HEIGHT + 18 }, label),
  );
  const gaps = setOf(points.filter((point) => !isKnown(point)).map(({ day }) => day)).map(([from, to]) =>
    s("rect.gap", { x: percent(left(from)), width: percent(left(to) + x.step() - left(from)), height: HEIGHT }),
  );

  function bars(): Element[] {
    const width = Math.min(0.7 * x.step(), 7.5);
    return points.filter(isKnown).map(({ day, value }) =>
      s(
        "rect.bar",
        {
          x: percent(middle(day) - width / 2),
          width: percent(width),
          y: Math.min(top(value), top(0)),
          height: rounded(Math.abs(top(0) - top(value))),
        },
        s("title", `${words.shortDay(day)}: ${words.figure(value, unit)}`),
      ),
    );
  }
  function curve(): Element {
    const across = ({ day }: Point): number => middle(day);
    const up = ({ value }: Point): number => top(value);
    return s("svg", { viewBox: `0 0 100 ${HEIGHT}`, preserveAspectRatio: "none", width: "100%", height: HEIGHT }, [
      s("path.area", { d: area(across, top(0), up).defined(isKnown)(points) }),
      s("path.line", { d: line(across, up).defined(isKnown)(points) }),
    ]);
  }

  return h("figure", [
    h("figcaption", title, gaps.length > 0 ? h("span.gap-key", words.file.labels.noData) : []),
    s(
      "svg.chart",
      { role: "img", ariaLabel: title, height: HEIGHT + 24 },
      gaps,
      grid,
      points.length > MOST_BARS ? curve() : bars(),
      dayLabels,
    ),
  ]);
}
