import type { Case, Goal } from "./cases.ts";
import type { Measurement, Role } from "./measure.ts";
import type { WayName } from "./ways.ts";

/** Each way's measurements, round by round. */
export type Rounds = Map<WayName, Measurement[]>;

export interface Result extends Case {
  /** In the order of `sizes`. */
  bySize: Rounds[];
}

const MEMORY_LIMIT_MB = 200;
const ROLES: Role[] = ["source", "destination", "romi", "engine"];

export const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;
const count = (value: number): string => Math.round(value).toLocaleString("en");
const figure = (value: number): string => value.toFixed(value < 10 ? 2 : 1);
export const verdict = (met: boolean): string => (met ? "met" : "**missed**");
const seconds = (runs: Measurement[], kind: "wall" | "cpu"): number => median(runs.map((run) => run[kind]));
const peak = (runs: Measurement[], role: Role): number => Math.max(...runs.map(({ memory }) => memory[role] ?? 0));

export function table(title: string, headings: string[], rows: string[][]): string[] {
  // Aligned as the formatter wants it.
  const widths = headings.map((heading, n) => Math.max(heading.length, ...rows.map((row) => row[n]?.length ?? 0)));
  const lines = [headings, widths.map((width) => "-".repeat(width)), ...rows].map(
    (cells) => `| ${cells.map((cell, n) => cell.padEnd(widths[n] ?? 0)).join(" | ")} |`,
  );
  return rows.length > 0 ? [`### ${title}\n\n${lines.join("\n")}`] : [];
}

export function summary(runs: Measurement[]): string {
  const peaks = [...ROLES, "baseline" as const].map((role) => peak(runs, role)).filter(Boolean);
  return `${figure(seconds(runs, "wall"))} s, CPU ${figure(seconds(runs, "cpu"))} s, ${peaks.map(count).join(" + ")} MB`;
}

export function goalCells(goal: Goal<string>, ours: Measurement[] = [], theirs: Measurement[] = []): string[] {
  const [above, below] = "faster" in goal ? [theirs, ours] : [ours, theirs];
  const ratio = (kind: "wall" | "cpu"): number =>
    median(above.map((run, round) => run[kind] / (below[round]?.[kind] ?? Number.NaN)));
  const [wording, aim, met] =
    "faster" in goal
      ? ["as fast", `≥ ${goal.faster}`, ratio("wall") >= goal.faster]
      : ["the time", `≤ ${goal.atMost}`, ratio("wall") <= goal.atMost];
  return [
    `${goal.way}: ${summary(ours)}`,
    `${goal.against}: ${summary(theirs)}`,
    `${figure(ratio("wall"))}x ${wording}`,
    `${figure(ratio("cpu"))}x`,
    `${aim}: ${verdict(met)}`,
  ];
}

function ratios(results: Result[]): string[] {
  const rows = results.flatMap(({ name, unit, sizes, goals = [], bySize }) =>
    goals.map((goal) => [
      `\`${name}\`, ${count(sizes.at(-1) ?? 0)} ${unit}`,
      ...goalCells(goal, bySize.at(-1)?.get(goal.way), bySize.at(-1)?.get(goal.against)),
    ]),
  );
  return table("Ratios", ["Case", "Ours", "Against", "Ratio", "By CPU", "Goal"], rows);
}

function growth(results: Result[]): string[] {
  const rows = results.flatMap(({ name, unit, sizes: [small = 0, large = 0], ways, bySize }) =>
    ways.map((way, n) => {
      const [before = [], after = []] = bySize.map((rounds) => rounds.get(way));
      const both = (cell: (runs: Measurement[]) => string): string => `${cell(before)} → ${cell(after)}`;
      const grown = seconds(after, "wall") / seconds(before, "wall");
      return [
        n === 0 ? `\`${name}\`, ${count(small)} → ${count(large)} ${unit}` : "",
        way,
        both((runs) => figure(seconds(runs, "wall"))),
        both((runs) => figure(seconds(runs, "cpu"))),
        `${grown.toFixed(1)}x ≤ ${large / small}: ${verdict(grown <= large / small)}`,
        ...ROLES.map((role) => (peak(after, role) > 0 ? both((runs) => count(peak(runs, role))) : "")),
      ];
    }),
  );
  const memory = ["Source, MB", "Destination, MB", "romi, MB", "With the engine, MB"];
  return table("Growth", ["Case", "Way", "Wall, s", "CPU, s", "Time against data", ...memory], rows);
}

function memory(results: Result[]): string[] {
  const rows = (["source", "destination"] as const).flatMap((role) => {
    const peaks = results.flatMap(({ name, bySize }) =>
      bySize.flatMap((rounds) => Array.from(rounds, ([way, runs]) => ({ name, way, mb: peak(runs, role) }))),
    );
    const [top] = peaks.toSorted((a, b) => b.mb - a.mb);
    if (!top?.mb) return [];
    const goal = `< ${MEMORY_LIMIT_MB}: ${verdict(top.mb < MEMORY_LIMIT_MB)}`;
    return [[role, count(top.mb), `\`${top.name}\`, ${top.way}`, goal]];
  });
  return table("Memory", ["Connector", "Highest peak, MB", "Where", "Goal"], rows);
}

export function tables(results: Result[]): string {
  return [...ratios(results), ...growth(results), ...memory(results)].join("\n\n");
}
