import { describe, expect, it, onTestFinished } from "vitest";
import { openWarehouse, parseWarehouseConfig } from "#destination/index";
import { testProject, WEBMASTER } from "../cli/project.ts";
import { pageAt, statementsOf } from "../docs/manual.ts";
import { LONG, seeds } from "../faults/seeds.ts";
import { SERVER_PASSWORD } from "../support/server-users.ts";
import { type DailyRow, type Damage, expectedDaily, FIGURES } from "./expected.ts";
import { DAYS, randomClients, serveClients } from "./random-agency.ts";

const DAMAGE: Damage[] = [{ visits: "2025-12-31" }, { cost: "2026-01-01" }, {}];
const WHOLE_DAYS = ["2026-03-08", "2026-03-09"];

/** Direct rounds each row of a report, with VAT where it is ordered so. */
const near = (value: number | null, margin = 0.05) =>
  value === null
    ? null
    : expect.toSatisfy((found) => found !== null && Math.abs(Number(found) - value) <= margin, `${value}`);

const keyOf = ({ client, day, channel, campaign_id, currency }) => [client, day, channel, campaign_id, currency].join();
/** A row with no figure but zeros says no more than its absence. */
const byKey = (rows) =>
  Object.fromEntries(rows.filter((row) => FIGURES.some((name) => Number(row[name]))).map((row) => [keyOf(row), row]));

async function loadedAgency(seed: number, backEnd: "embedded" | "http", count = 3) {
  const project = await testProject({ backEnd });
  const { yandex, warehouse, run, read, write } = project;
  const clients = randomClients(seed).slice(0, count);
  const site = backEnd === "http" ? [{ ...WEBMASTER, connection_id: 99, client: "Velo", check_days: 0 }] : [];
  const connections = [...serveClients(yandex, seed, clients), ...site];
  project.configure(connections, {
    clients: Object.fromEntries(clients.map(({ name, settings }) => [name, settings])),
  });
  const synced = await run("sync --brief");
  expect(synced, synced.stderr).toMatchObject({ code: 0, stderr: expect.not.stringMatching(/views|romi\.yaml/) });

  // With the check off, a day that lacks rows would be taken as meant so.
  write("romi.yaml", read("romi.yaml").replace(/^ +check_days: 0\n/gm, ""));
  await run("views");
  // The views stay as they are, and must notice. Only rows that decide nothing for other days are taken.
  const tables = await warehouse.tables();
  const tableOf = (start: string) => tables.find((name) => new RegExp(`^${start}_\\d+$`).test(name));
  await warehouse.query(
    `DELETE FROM ${tableOf("ym_sessions_100")} WHERE Date = '${DAMAGE[0]?.visits}' AND empty(PurchaseID)`,
  );
  if (count > 1)
    await warehouse.query(
      `DELETE FROM ${tableOf("yd_client_1_0")} WHERE stats_day = '${DAMAGE[1]?.cost}' AND campaign_id % 10 = 0`,
    );
  const truths = clients.map((client, n) => ({ client, ...expectedDaily(client, yandex.direct, DAMAGE[n] ?? {}) }));
  const rows = truths.flatMap(({ client, rows: own }) => own.map((row) => ({ client: client.name, ...row })));
  const daily = Object.entries(byKey(rows)).map(([key, row]) => [
    key,
    { ...row, ...Object.fromEntries(FIGURES.map((name) => [name, near(row[name])])) },
  ]);
  return { ...project, truths, daily: Object.fromEntries(daily) };
}

function expectedCampaigns(rows: DailyRow[]) {
  const own = rows.filter(({ day, channel }) => WHOLE_DAYS.includes(day) && channel === "yandex_direct");
  const sum = (some: DailyRow[], name) =>
    some[0]?.[name] === null ? null : some.reduce((all, row) => all + row[name], 0);
  return own.map(({ campaign_id, campaign_name, currency }) => {
    const all = own.filter((row) => row.campaign_id === campaign_id);
    const same = all.filter((row) => row.currency === currency);
    const [cost, revenue, leads] = [sum(same, "cost"), sum(same, "revenue"), sum(all, "leads")];
    const hasRomi = cost > 0 && revenue !== null && (revenue > 0 || sum(all, "revenue") === 0);
    return {
      campaign_id,
      campaign_name,
      currency,
      ...Object.fromEntries(
        ["cost", "clicks", "visits", "leads", "orders", "revenue"].map((name) => [name, near(sum(same, name))]),
      ),
      cpl: near(cost > 0 && leads > 0 ? cost / leads : null),
      romi_percent: near(hasRomi ? (100 * (revenue - cost)) / cost : null, 0.06),
    };
  });
}

describe("the views of seeded random clients", () => {
  it.each(seeds(1, 12))(
    "equal a plain calculation, add up, and give the report its figures (seed %i)",
    async (seed) => {
      const { warehouse, truths, daily, run } = await loadedAgency(seed, "embedded");
      const found = await warehouse.query<DailyRow & { client: string }>("SELECT * FROM romi_daily");
      expect(byKey(found)).toEqual(daily);

      const costs = (view: string) =>
        warehouse.query(`SELECT client, day, campaign_id, campaign_name, currency, sum(cost) AS net, sum(cost_with_vat) AS gross, sum(clicks) AS clicked
        FROM ${view} WHERE clicks > 0 AND NOT (day = '${DAMAGE[1]?.cost}' AND client LIKE 'O%') GROUP BY ALL ORDER BY ALL`);
      const byCampaign = (await costs("romi_daily")).map((row) => ({
        ...row,
        net: near(row.net, 0.2),
        gross: near(row.gross, 0.2),
      }));
      expect(byCampaign.length).toBeGreaterThan(40);
      expect(await costs("romi_keywords")).toEqual(byCampaign);
      expect(await costs("romi_placements")).toEqual(byCampaign);

      const { stdout, stderr } = await run(`report --from ${WHOLE_DAYS[0]} --vat without --json`);
      for (const [n, { client, rows, repeats }] of truths.entries()) {
        const visits = found
          .filter((row) => row.client === client.name)
          .reduce((sum, row) => sum + Number(row.visits), 0);
        expect(visits).toBe(client.visits.filter(({ day }) => day !== DAMAGE[n]?.visits).length);
        const reported = JSON.parse(stdout).filter((row) => row.client === client.name);
        for (const row of expectedCampaigns(rows)) expect(reported).toContainEqual({ client: client.name, ...row });
        const left = repeats.filter((day) => WHOLE_DAYS.includes(day)).length;
        if (left > 0) expect(stderr).toContain(`${client.name}: Left out, in all channels: ${left} repeat`);
      }
      const placements = await run(`report --from ${WHOLE_DAYS[0]} --vat without --by placement --json`);
      const spent = (rows) => rows.reduce((sum, row) => sum + Number(row.cost), 0);
      expect(spent(JSON.parse(placements.stdout))).toEqual(near(spent(JSON.parse(stdout)), 1));
      const damaged = await run(`report --from ${DAYS[1]} --by client --client velo --json`);
      expect(JSON.parse(damaged.stdout)[0]).toMatchObject({ cpl: null, romi_percent: null });
      expect(damaged.stderr).toContain(`lacks ${DAMAGE[0]?.visits}`);
    },
  );

  it("give the same rows on a server to each kind of reader, and answer the manual's queries", async () => {
    const { warehouse, daily, run, read, write } = await loadedAgency(1, "http", LONG ? 3 : 1);
    // DataLens sets the first, and some profiles the second.
    const settings = "SETTINGS join_use_nulls = 1, prefer_column_name_to_alias = 1";
    expect(byKey(await warehouse.query(`SELECT * FROM romi_daily ${settings}`))).toEqual(daily);

    const queries = pageAt("docs/bi.md")
      .blocks.flatMap(statementsOf)
      .filter((sql) => sql.startsWith("SELECT"))
      .map((sql) =>
        sql.replaceAll("today()", "toDate('2026-03-10')").replaceAll("'Okna'", "'Velo'").replace(">= 1000", "> 0"),
      );
    const answers = await Promise.all(queries.map((sql) => warehouse.query(sql)));
    expect(answers.map(({ length }) => length > 0)).toEqual(Array(10).fill(true));
    if (process.env.CLICKHOUSE_URL) return;

    const reader = { username: "reader_of_23_3", password: SERVER_PASSWORD };
    const old = await openWarehouse(parseWarehouseConfig({ ...warehouse.config, ...reader }));
    onTestFinished(old.close);
    expect(byKey(await old.query("SELECT * FROM romi_daily"))).toEqual(daily);
    const others = ["keywords", "queries", "placements", "seo"].map(
      (name) => `SELECT * FROM romi_${name} WHERE clicks IS NOT NULL ORDER BY ALL`,
    );
    for (const sql of [...others, ...(LONG ? queries : [])])
      expect(await old.query(sql)).toEqual(await warehouse.query(sql));

    const command = `report --from ${WHOLE_DAYS[1]} --client velo --compare`;
    const report = await run(command);
    write("romi.yaml", read("romi.yaml").replace("username: romi", `username: ${reader.username}`));
    expect(await run(command)).toEqual({ ...report, code: 0 });
  });
});
