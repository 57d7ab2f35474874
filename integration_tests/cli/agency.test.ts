import { expect, it } from "vitest";
import { parse, parseDocument } from "yaml";
import { addDays, yesterday } from "#shared/days/calendar";
import { DAY } from "#shared/days/clock";
import { daysOf } from "#shared/days/ranges";
import { GOAL_IDS, shopCounter } from "#simulator/metrica/index";
import { SHOP } from "#simulator/shop";
import { LONG } from "../faults/seeds.ts";
import { testWarehouse } from "../support/warehouse.ts";
import { mockMessengers } from "./messengers-mock.ts";
import { mockOauth, typeCode } from "./oauth-mock.ts";
import { testProject } from "./project.ts";

/** The events are given by the number of the night before which they happen. */
const PLAN = LONG
  ? { clients: 12, nights: 40, daysApart: 9, expires: 20, renewed: 22, leaves: 27, removed: 30, moves: 33 }
  : { clients: 2, nights: 5, daysApart: 1, expires: 1, renewed: 2, leaves: 3, removed: 4, moves: 4 };
const FIRST_DAY = "2026-03-08";

it(`takes an agency of ${PLAN.clients} from its token to reports, and through ${PLAN.nights} unwatched nights`, {
  timeout: 3 * 3_600_000,
}, async () => {
  const messengers = mockMessengers();
  const grant = { token: SHOP.token, days: PLAN.expires * PLAN.daysApart };
  const project = await testProject({ apis: [mockOauth("app1", grant), messengers.api] });
  const { yandex, clock, read, write } = project;
  const { direct, metrica, webmaster } = yandex;
  const clients = Array.from({ length: PLAN.clients }, (_, n) => ({
    login: n === 0 ? SHOP.login : `client-${n}`,
    name: n === 0 ? SHOP.name : `Клиент ${n}`,
    id: SHOP.counterId + n,
    site: n === 0 ? SHOP.site : `https://client-${n}.example`,
  }));
  for (const { login, name } of clients.slice(1)) direct.addClient({ login, name });
  metrica.settings.counters = clients.map(({ id, site }) => shopCounter({ id, site: new URL(site).host }));
  Object.assign(webmaster.settings, { sites: clients.map(({ site }) => ({ url: site })), importantPages: [] });

  async function succeed(args: string | string[], options = {}) {
    const { code, stdout, stderr } = await project.run(args, options);
    expect(code, `${args}\n${stderr}${stdout.slice(-2000)}`).toBe(0);
    return stdout;
  }
  function edit(change: (document) => void) {
    const document = parseDocument(read("romi.yaml"));
    change(document);
    write("romi.yaml", String(document));
  }
  function onlyValidToken(token: string) {
    const [owner] = direct.tokens.values();
    direct.tokens.clear();
    direct.tokens.set(token, owner);
    metrica.settings.tokens = { [token]: SHOP.login };
    for (const counter of metrica.settings.counters) counter.tokens = [token];
    webmaster.settings.token = token;
  }
  const auth = () => succeed(`auth --client-id app1 --oauth-url ${yandex.url}`, { input: typeCode });

  // The first day. The file starts with the two addresses that a test can't leave to the defaults.
  write("romi.yaml", "# The agency\n");
  edit((file) => file.set("warehouse", file.createNode(project.warehouse.config)));
  edit((file) => file.set("notify", file.createNode({ telegram: messengers.settings(yandex.url).telegram })));
  await auth();
  await succeed(`init --from ${FIRST_DAY} --api-url ${yandex.url}`);
  const { connections } = parse(read("romi.yaml"));
  expect(connections.map((one) => [one.client, one.login ?? one.counter_id ?? one.host])).toEqual(
    clients.flatMap(({ name, login, id, site }) => [login, id, site].map((account) => [name, account])),
  );
  expect(read("romi.yaml")).toContain(`# ${GOAL_IDS.cart} Корзина\n`);
  write("romi.yaml", read("romi.yaml").replaceAll("leads: []", "leads: [Корзина]"));

  const costOf = (login: string, day: string) => direct.totals(login, day).cost;
  async function expectReports(reported: typeof clients, day: string) {
    const rows = JSON.parse(await succeed(`report --by client --from ${day} --to ${day} --json`));
    expect(Object.fromEntries(rows.map(({ client, cost }) => [client, Math.round(cost * 1e6)]))).toEqual(
      Object.fromEntries(reported.map(({ name, login }) => [name, Number(costOf(login, day))])),
    );
    expect(rows.map(({ leads }) => leads)).not.toContain(null);
  }

  const leaver = clients.at(-1);
  const stayers = clients.slice(0, -1);
  const server = await testWarehouse("http");
  const notices: [night: number, subject: string][] = [];
  for (let night = 0; night < PLAN.nights; night++) {
    if (night === PLAN.expires) onlyValidToken("y0_AnotherTokenThatNobodyHas");
    if (night === PLAN.renewed) {
      Object.assign(grant, { token: "y0_TheAgencysSecondToken", days: 365 });
      onlyValidToken(grant.token);
      await auth();
    }
    if (night === PLAN.leaves) {
      direct.client(leaver.login).blocked = true;
      metrica.settings.counters.at(-1).tokens = [];
      webmaster.settings.sites.at(-1).state = "removed";
    }
    if (night === PLAN.removed) {
      edit((file) => {
        file.get("connections").items.splice(-3);
        file.deleteIn(["clients", leaver.name]);
      });
    }
    if (night === PLAN.moves) {
      edit((file) => file.set("warehouse", file.createNode(server.config)));
      await succeed(["copy", "--from", project.warehouse.config.url, "--database", project.warehouse.config.database]);
    }
    // Yandex refunds some clicks of a day that has long been loaded.
    if (night > 0) direct.revise(SHOP.login, addDays(FIRST_DAY, Math.floor((night * PLAN.daysApart) / 3)), "refund");

    const { code, stderr } = await project.run("sync --brief");
    const fails = (night >= PLAN.expires && night < PLAN.renewed) || (night >= PLAN.leaves && night < PLAN.removed);
    expect.soft(code, `night ${night}\n${stderr}`).toBe(fails ? 1 : 0);
    if (night === 0) await expectReports(clients, FIRST_DAY);
    else if (!fails) expect.soft(stderr, `night ${night}`).toBe("");
    if (night === PLAN.removed - 1) {
      const lines = (await project.run("status")).stdout.match(/^. .*: 3 connections.*/gm);
      expect.soft(lines.map((line) => line[0])).toEqual([...stayers.map(() => "✓"), "✗"]);
    }
    for (const text of messengers.chat.splice(0)) {
      expect.soft(text.length, text).toBeLessThan(2000);
      notices.push([night, text.split("\n")[0]]);
    }
    // The next sync is at 06:00 again, however long this one waited.
    if (night < PLAN.nights - 1) {
      clock.advance(Date.parse("2026-03-10T03:00Z") + (night + 1) * PLAN.daysApart * DAY - clock.now());
    }
  }

  const all = `${3 * PLAN.clients} connections`;
  expect.soft(notices).toEqual([
    [LONG ? 18 : 0, `romi: the token expires on ${addDays("2026-03-10", PLAN.expires * PLAN.daysApart)}`],
    [PLAN.expires, `romi: stopped: ${all}`],
    [PLAN.renewed, `romi: working again: ${all}`],
    [PLAN.leaves, "romi: stopped: 3 connections"],
  ]);
  expect.soft(JSON.parse(await succeed("status --json"))).toMatchObject({ missing_days: 0, differing_days: 0 });

  const days = daysOf([[FIRST_DAY, yesterday(clock.now())]]);
  await expectReports(stayers, days.at(-1));
  const tables = await server.tables();
  const byDay = async (pattern: string, day: string, figure: string) => {
    const table = tables.find((name) => new RegExp(`^${pattern}$`).test(name));
    const rows = await server.query(
      `SELECT ${day} AS day, ${figure} AS figure FROM ${table} GROUP BY day ORDER BY day`,
    );
    return rows.map((row) => [row.day, Number(row.figure)]);
  };
  for (const [n, { login, id, site }] of clients.entries()) {
    const cost = await byDay(`yd_.*_${3 * n + 1}`, "stats_day", "sum(cost) * 1000000");
    const visits = await byDay(`ym_sessions_${id}_\\d+`, "Date", "count()");
    const shows = await byDay(`ywm_.*_${3 * n + 3}_total_history`, "date", "sum(total_shows)");
    // The tables of the client that left have moved too, with all that was loaded until then.
    const loaded = login === leaver.login ? days.slice(0, (PLAN.leaves - 1) * PLAN.daysApart + 2) : days;
    expect.soft(cost).toEqual(loaded.map((day) => [day, Number(costOf(login, day))]));
    expect
      .soft(visits)
      .toEqual(loaded.map((day) => [day, [...metrica.visits(day, { counterId: id, fields: [] })].length]));
    expect.soft(shows.length).toBeGreaterThanOrEqual(loaded.length - 3);
    expect
      .soft(shows)
      .toEqual(
        loaded.slice(0, shows.length).map((day) => [day, webmaster.truthOf(site).totalHistory(day)[0]?.total_shows]),
      );
  }
});
