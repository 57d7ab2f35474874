import { describe, expect, it } from "vitest";
import { identifier } from "#destination/warehouse/sql";
import { lineBlocks } from "#shared/rows/lines";
import { json } from "#simulator/http";
import { connection } from "../support/connection.ts";
import { testWarehouse } from "../support/warehouse.ts";
import { openWorld } from "./model/history.ts";
import { shifted } from "./model/subject.ts";

/** What may stand in a login or an address, and then all that a name may hold. */
const WORD = "a'b\"c`d\\e$&$1{y:String});--";
const TEXT = `${WORD} \\\r\n\\n\t я😀 \\`;
/** ClickHouse takes three bytes of a name's 255 for each sign. */
const NAME = "'\"`\\\n$&";

/** As Airbyte puts a prefix in front of each stream's name. */
async function* prefixed(chunks) {
  const prefix = JSON.stringify(NAME).slice(1, -1);
  for await (const block of lineBlocks(chunks)) {
    yield Buffer.from(
      block.toString().replace(/"record":\{"stream":"|"stream_descriptor":\{"name":"/g, (key) => key + prefix),
    );
  }
}

/** Loads twice, so that the second run has to find and replace what the first has stored. */
async function loadTwice({ subject }, clock, overrides, tables) {
  const warehouse = await testWarehouse("http", `${NAME}${process.pid}`);
  const { sync } = connection({ source: subject.source, config: subject.config, warehouse, clock });
  const catalog = tables.map((name) => ({ name }));
  for (const _ of [1, 2]) expect((await sync(overrides, { through: prefixed, catalog })).errors).toEqual([]);
  expect(await warehouse.tables()).toEqual([...tables.map((name) => NAME + name), "_romi_checks", "_romi_loads"]);
  return (columns, table = tables[0]) =>
    warehouse.query(`SELECT ${columns}, count() AS rows FROM ${identifier(NAME + table)} GROUP BY ALL`);
}

describe("quotes, backticks, backslashes, line ends and $ stay text in a prefix, a database and", () => {
  it("Direct's login and tags", async () => {
    const [world, clock] = await openWorld("direct", 1);
    world.yandex.direct.addClient({ login: WORD.toLowerCase() });
    const settings = { login: WORD, fields: ["CampaignId", "ClientLogin"], convert_to: [], utm: { source: TEXT } };

    const grouped = await loadTwice(world, clock, settings, ["yd_a_b_c_d_e_1_y_string__1"]);

    expect(await grouped("client_login, utm_source")).toEqual([
      { client_login: WORD.toLowerCase(), utm_source: TEXT, rows: "21" },
    ]);
  });

  it("Webmaster's pages and queries", async () => {
    const [world, clock] = await openWorld("webmaster", 1);
    const { webmaster, faults } = world.yandex;
    const [popular, serp] = ["popular_queries", "serp_queries"].map((set) => `ywm_velo_shop_example_1_${set}`);
    const day = webmaster.newestDay("popular");
    const answer = { count: 1, queries: [{ query_id: WORD, query_text: TEXT, indicators: {} }], date_to: day };
    faults.push({ match: /popular/, reply: json(200, answer), times: Number.POSITIVE_INFINITY });
    webmaster.settings.importantPages = [`/${WORD}`];

    const grouped = await loadTwice(world, clock, { start_date: day }, [popular, serp]);

    expect(await grouped("query_id, query_text")).toEqual([{ query_id: WORD, query_text: TEXT, rows: "1" }]);
    expect(await grouped("path", serp)).toEqual([{ path: `/${WORD}`, rows: "2" }]);
  });

  it("Metrica's cells", async () => {
    const [world, clock] = await openWorld("metrica", 1);
    const [{ name, newest }] = world.subject.tables;
    const cell = `"${TEXT.replace(/[\\'\t\n\r]/g, (sign) => JSON.stringify(sign).slice(1, -1)).replaceAll('"', '""')}"`;
    for (const back of [0, 1])
      world.yandex.metrica.serveRows("visits", shifted(newest(), -back), [{ "ym:s:startURL": cell }]);

    const grouped = await loadTwice(world, clock, { start_date: shifted(newest(), -1), fields: ["UTMTerm"] }, [name]);

    expect(await grouped("StartURL")).toEqual([{ StartURL: TEXT, rows: "2" }]);
  });
});
