import { describe, expect, it } from "vitest";
import { DAY } from "#shared/days/clock";
import { shopCounter } from "#simulator/metrica/index";
import { SHOP } from "#simulator/shop";
import { METRICA, testProject } from "../cli/project.ts";
import { connectedCounter, VISITS, WEEK } from "./counter.ts";

const GOALS = `ym_goals_${SHOP.counterId}_7`;
const LEAD = { id: 1, name: 'Заявка "срочно"', type: "form", reach: { on: "chance", rate: 30 } };
const FUNNEL = { id: 2, name: "Воронка", type: "step", steps: [{ id: 9, name: "Шаг", type: "url" }] };
const DELETED = { id: 3, name: "Старая", type: "action", deleted: true, reach: { on: "pages" } };

describe("the goals table", () => {
  const stored = async ({ warehouse }) =>
    (await warehouse.query(`SELECT * FROM ${GOALS} ORDER BY GoalID`)).map((row) => Object.values(row).join("|"));

  it.each(["added", "alone"])("has steps and deleted goals (listed %s), and forgets none", async (deletedGoals) => {
    const counters = [shopCounter({ goals: [LEAD, FUNNEL, DELETED] })];
    const counter = await connectedCounter({}, { counters, deletedGoals });
    await counter.load();
    const rows = ['1|Заявка "срочно"|form|', "2|Воронка|step|", "3|Старая|action|", "9|Шаг|url|2"];
    expect(await stored(counter)).toEqual(rows.map((row) => `${row}|${SHOP.counterId}`));

    counters[0].goals = [{ ...LEAD, name: "Лид" }];
    counter.state.clear();
    await counter.load();
    expect(await stored(counter)).toEqual(rows.with(0, "1|Лид|form|").map((row) => `${row}|${SHOP.counterId}`));
  });

  it.each([403, 500])("that gets HTTP %i is a warning, and visits load", async (status) => {
    const counter = await connectedCounter();
    counter.server.faults.push({ match: /\/goals/, times: 100, reply: { status } });
    expect((await counter.load()).logs.join()).toMatch(`${GOALS}: the goals can't be read now`);
    expect(await counter.counts()).toEqual(counter.trueCounts());
  });

  it("is left out by a catalog from before it existed", async () => {
    const counter = await connectedCounter();
    await counter.load({}, { catalog: [{ name: VISITS }] });
    expect(Object.keys(await counter.counts())).toHaveLength(WEEK.length);
    expect(await counter.warehouse.tables()).not.toContain(GOALS);
  });
});

it("romi goals counts each converted visit once, over the days that have goals, and knows no figure without any", async () => {
  const { clock, yandex, warehouse, configure, run, json } = await testProject();
  yandex.metrica.settings.counters = [shopCounter({ goals: [LEAD, FUNNEL, DELETED] }), shopCounter({ id: 5 })];
  const table = `ym_sessions_${SHOP.counterId}_2`;
  configure([
    { ...METRICA, client: "Okna", check_days: 0 },
    { ...METRICA, client: "Velo", connection_id: 3, counter_id: 5 },
  ]);
  expect((await run("goals")).stdout).toMatch('"romi sync" loads them');
  await run("sync");
  await warehouse.query(`DELETE FROM ym_goals_${SHOP.counterId}_2 WHERE GoalID = 3`);
  await warehouse.query(`ALTER TABLE ${table} DELETE WHERE Date = '2026-03-05' SETTINGS mutations_sync = 1`);

  const visits = ["03", "04", "06", "07", "08", "09"].flatMap((day) => [...yandex.metrica.visits(`2026-03-${day}`)]);
  const reaching = (id) => visits.filter((visit) => visit["ym:s:goalsID"].includes(id)).length;
  expect(visits.flatMap((visit) => visit["ym:s:goalsID"]).filter((id) => id === 1).length).toBeGreaterThan(reaching(1));
  expect(await json("goals --client okna --json")).toMatchObject([
    { client: "Okna", goal_id: 1, name: LEAD.name, converted_visits: reaching(1), counted_days: 6 },
    { goal_id: 2, converted_visits: 0 },
    { goal_id: 9, parent_id: 2 },
    { goal_id: 3, name: null, converted_visits: reaching(3) },
  ]);
  expect((await run("goals 2")).stdout).toMatch(/↳ Шаг.*Only 6 of the last 30 days/s);

  clock.advance(31 * DAY);
  expect((await run("goals --client Velo")).stdout).toMatch(/20002 +Заказ +action +unknown/);
});
