import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { COSTS, DIRECT, METRICA, testProject, VISITS, WEBMASTER } from "../cli/project.ts";
import { warehouseOfUser } from "../support/warehouse.ts";
import { batch, D1, labels, load, UNPARTITIONED, write } from "./streams.ts";

async function projectOf(username, connections = [DIRECT, METRICA, WEBMASTER]) {
  const [project, warehouse] = [await testProject({ backEnd: "http" }), await warehouseOfUser(username)];
  const logIn = (name) => project.configure(connections, { warehouse: { ...warehouse.config, username: name } });
  logIn(username);
  return { ...project, warehouse, logIn };
}

const daysOf = (warehouse) =>
  warehouse.query(`SELECT _table, toDate(coalesce(stats_day, Date, date)) AS day, count() AS rows
    FROM (SELECT _table, toNullable(stats_day) AS stats_day, NULL AS Date, NULL AS date FROM ${COSTS}
      UNION ALL SELECT _table, NULL, Date, NULL FROM ${VISITS}
      UNION ALL SELECT _table, NULL, NULL, date FROM merge('total_history')) GROUP BY ALL ORDER BY ALL`);

describe("a user with only the manual's required grants", () => {
  it.each(["async_deletes", "defaults_of_23_3", "odd_answers"])(
    "loads the three sources twice and loses no day, with the profile %s",
    async (username) => {
      const { run, warehouse, yandex } = await projectOf(username);
      expect(await run("check")).toMatchObject({ code: 0 });
      expect(await run("sync")).toMatchObject({ code: 0 });
      const before = await daysOf(warehouse);
      expect(new Set(before.map(({ _table }) => _table)).size).toBe(3);

      yandex.metrica.revise("2026-03-09", { addVisits: 3 });
      expect(await run("sync")).toMatchObject({ code: 0 });

      const isRevised = ({ _table, day }) => _table === VISITS && day === "2026-03-09";
      const expected = before.map((row) => (isRevised(row) ? { ...row, rows: String(Number(row.rows) + 3) } : row));
      expect(await daysOf(warehouse)).toEqual(expected);
      expect(await run("status")).toMatchObject({ code: 0 });
    },
  );
});

describe("a user who can't load safely", () => {
  const documented = /^GRANT .* ON romi\.\* /m.exec(readFileSync("docs/clickhouse.md", "utf8"))[0];
  it.each([
    ["locked_async_deletes", () => "allow or set these: lightweight_deletes_sync = 2."],
    ["no_alter", (database) => `run: ${documented.replace("romi", database)}TO no_alter;`],
    ["no_grants", (database) => `IF NOT EXISTS ${database}; ${documented.replace("romi", database)}TO no_grants;`],
    ["reader", () => '"reader" is read-only'],
  ])("is given the cure by check and by a load, which deletes nothing: %s", async (username, cure) => {
    const { run, warehouse } = await projectOf(username, [DIRECT]);
    await load({ config: { ...warehouse.config, username: "romi" } }, batch(UNPARTITIONED, { [D1]: ["old"] }));
    const expected = expect.stringContaining(cure(warehouse.config.database));

    const { code, stdout, stderr } = await run("check");
    const { errors } = await write(warehouse, batch(UNPARTITIONED, { [D1]: ["new"] }));

    expect([code > 0, (stdout + stderr).replace(/\s+/g, " "), errors]).toEqual([true, expected, [expected]]);
    expect(await labels(warehouse)).toEqual(["1:old"]);
  });
});

describe("a user with readonly = 1", () => {
  const numbers = `SELECT 18446621457398366284 AS id, toDecimal64('-123456789012.000001', 6) AS sum, 7 AS small, 1.5 AS f,
    [[toNullable(id), NULL]] AS ids, (small, [(id, 'a,(')]) AS pair, map(id, small) AS m,
    CAST((1, 2), 'Tuple(a UInt8, b Decimal(9, 2))') AS named`;

  it("gets the same status, report and answers as the user who loads", async () => {
    const { run, logIn } = await projectOf("romi", [DIRECT, METRICA]);
    await run("sync");
    const commands = ["status --json", "report --format json", ["query", numbers, "--format", "json"]];
    const outputs = () => Promise.all(commands.map((command) => run(command)));
    const expected = await outputs();
    expect(expected.map(({ code }) => code)).toEqual([0, 0, 0]);
    for (const reader of ["reader", "reader_of_23_3"]) {
      logIn(reader);
      expect(await outputs()).toEqual(expected);
    }
    logIn("reader_with_limit");
    expect((await run("status")).stderr).toContain("'limit'");
    logIn("reader_of_parts");
    expect((await run("status")).stderr).toContain("read_overflow_mode = throw");
  });

  it("is told of a database that is missing", async () => {
    const { run, configure, warehouse } = await projectOf("reader", [DIRECT]);
    configure([DIRECT], { warehouse: { ...warehouse.config, database: "test_missing" } });
    expect((await run("status")).stderr).toContain("sees no database test_missing");
  });
});
