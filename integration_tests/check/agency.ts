import { expect } from "vitest";
import { DAY } from "#shared/days/clock";
import { SHOP } from "#simulator/shop";
import { COSTS, DIRECT, testProject } from "../cli/project.ts";

/** A project whose connection has been synced once, on 10 March 2026. */
export async function synced(connection: object = {}, prepare = (_yandex) => {}) {
  const project = await testProject();
  const { run, json, clock, yandex, warehouse } = project;
  const settle = (more: object = {}) =>
    project.configure([{ ...DIRECT, start_date: "2026-02-20", ...connection, ...more }]);
  settle();
  prepare(yandex);
  const first = await run("sync");
  expect(first.code).toBe(0);

  /** The next morning's sync, with the periods of the reports that it ordered for days that had settled. */
  async function nextSync(days = 1) {
    clock.advance(days * DAY);
    const before = yandex.direct.reports.length;
    const result = await run("sync");
    const reports = yandex.direct.reports.slice(before);
    const lookback = new Date(clock.now() - 7 * DAY).toISOString().slice(0, 10);
    const again = reports
      .filter(({ kind, to }) => kind !== "totals" && to < lookback)
      .map(({ from, to }) => [from, to]);
    return { ...result, reports, again };
  }

  async function status() {
    const { code, stdout } = await run("status --json");
    const all = JSON.parse(stdout);
    return { code, ...all, ...all.connections[0].tables[0], ...all.connections[0].tables[0].days };
  }

  async function stored(day: string) {
    const [row] = await warehouse.query(`
      SELECT toInt64(sum(cost) * 1000000) AS micros, sum(clicks) AS all_clicks, sum(impressions) AS shows
      FROM ${COSTS} WHERE stats_day = '${day}'`);
    return { cost: BigInt(row.micros), clicks: Number(row.all_clicks), impressions: Number(row.shows) };
  }

  const truth = (day: string) => yandex.direct.totals(SHOP.login, day);
  return { ...project, json, first, settle, nextSync, status, stored, truth };
}

export const only = (day: string) => [[day, day]];
