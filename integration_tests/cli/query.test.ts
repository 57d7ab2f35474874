import { describe, expect, it } from "vitest";
import { statement } from "../support/http-front.ts";
import { testWarehouse } from "../support/warehouse.ts";
import { DIRECT, testProject } from "./project.ts";

async function setUp(backEnd: "embedded" | "http" = "embedded") {
  const { run, configure } = await testProject({ backEnd });
  configure([{ source: "yandex-direct", access_token: `\${NOT_SET}` }]);
  return (sql: string, format = "table", options = {}) => run(["query", sql, "--format", format], options);
}

describe.each(["embedded", "http"] as const)("romi query (%s)", (backEnd) => {
  it("keeps 64-bit ids and money intact in every format, and needs no token", async () => {
    const query = await setUp(backEnd);
    const sql =
      "SELECT 18446621457398366284 AS id, toDecimal64('-123456789012.000001', 6) AS sum, [id] AS ids, NULL AS no;";
    const [id, sum] = ["18446621457398366284", "-123456789012.000001"];
    expect(JSON.parse((await query(sql, "json")).stdout)).toEqual([{ id, sum, ids: [id], no: null }]);
    expect((await query(sql, "csv")).stdout).toBe(`id,sum,ids,no\n${id},${sum},"[""${id}""]",\n`);
    expect((await query(sql)).stdout).toContain(`${id}  ${sum}  ["${id}"]  NULL\n\n1 row\n`);
  });

  it("prints a long answer whole, an empty one, and nothing for a statement without one", async () => {
    const query = await setUp(backEnd);
    const rows = JSON.parse((await query("SELECT toUInt32(number) AS n, 'ё' AS s FROM numbers(70001)", "json")).stdout);
    expect([rows.length, rows.at(-1)]).toEqual([70001, { n: 70000, s: "ё" }]);
    expect((await query("SELECT 1 WHERE 0", "json")).stdout).toBe("[]\n");
    expect(await query("CREATE VIEW v AS SELECT 1", "csv")).toMatchObject({ code: 0, stdout: "" });
    expect(await query("SELECT nothing")).toMatchObject({ code: 1, stderr: expect.stringContaining("nothing") });
  });
});

it("reports an error that comes after the first rows in ClickHouse's words, in each way that a server sends it", async () => {
  const { run, configure, warehouse } = await testProject({ backEnd: "http" });
  const front = await testWarehouse("front");
  const said = "Code: 395. DB::Exception: too far";
  const sql = `SELECT throwIf(number = 9, 'too far'), repeat('x', 500000) FROM numbers(10)
    SETTINGS max_block_size = 1, output_format_parallel_formatting = 0`;
  for (const ending of [undefined, `["${said}"]\n`, `${said}\n`]) {
    configure([DIRECT], { warehouse: (ending ? front : warehouse).config });
    front.faults.splice(0, 1, {
      match: statement(/throwIf/),
      reply: { status: 200, body: `["a"]\n["UInt8"]\n[0]\n${ending}` },
    });
    const { code, stderr } = await run(["query", sql, "--format", "csv"]);
    expect([code, stderr]).toEqual([
      1,
      expect.stringMatching(new RegExp(`^. ClickHouse says: ${said}(:.*\\))?\\.\\n$`)),
    ]);
  }
});

describe("romi query's text", () => {
  it("is cut to fit a terminal, and listed column by column where that can't be", async () => {
    const query = await setUp();
    const options = { terminal: true, env: { NO_COLOR: "1" } };
    const cut = await query("SELECT repeat('я', 200) AS text, 18446621457398366284 AS id", "table", options);
    expect(cut.stdout.split("\n")[1]).toBe(`${"я".repeat(57)}…  18446621457398366284`);
    const listed = await query("SELECT 18446621457398366284 AS a, a AS b, a AS c, a AS dd", "table", options);
    expect(listed.stdout).toMatch(/^a {3}18446621457398366284\nb /);
  });

  it("stays text in a spreadsheet, while negative numbers stay numbers", async () => {
    const query = await setUp();
    const sql = "SELECT arrayJoin(['=1+1', '+7 велосипед', '@a', '-б/у', 'a,\"b\"', 'a\\tb']) AS `=q`, -5 AS n";
    expect((await query(sql, "csv")).stdout.split("\n")).toEqual([
      "'=q,n",
      "'=1+1,-5",
      "'+7 велосипед,-5",
      "'@a,-5",
      "'-б/у,-5",
      '"a,""b""",-5',
      '"a\tb",-5',
      "",
    ]);
    expect((await query(sql, "tsv")).stdout).toContain("'=1+1\t-5\n");
  });

  it.each(["table", "csv", "tsv", "json"])("can't command a terminal as %s", async (format) => {
    const query = await setUp();
    const { stdout } = await query("-", format, {
      input: "SELECT '\\x1b[2J\\xc2\\x9b\\a' AS a",
      terminal: true,
      env: { NO_COLOR: "1" },
    });
    expect(stdout).toContain("\\u001b[2J\\u009b\\u0007");
  });
});
