import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { strFromU8, unzipSync } from "fflate";
import { parse } from "node-html-parser";
import readWorkbook from "read-excel-file/node";
import { describe, expect, it } from "vitest";
import { DAY } from "#shared/days/clock";
import { SHOP } from "#simulator/shop";
import { withGivenRows } from "../views/given-rows.ts";
import { COSTS, DIRECT, METRICA, testProject, WEBMASTER } from "./project.ts";

const LONG_ID = "9223372036854775807";
const MARKUP = '<script>alert(1)</script><img src="https://example.com/a.png"> & "окна"';
const FORMULA = '=HYPERLINK("https://example.com")';
const PERIOD = "--from 2026-03-02 --to 2026-03-03";

const RIVAL = { ...DIRECT, connection_id: 9, login: "rival-login", client: "../Rival" };

/** Okna has cost, visits and queries on 2 and 3 March, and on the two days before. The rival has only cost. */
async function agency() {
  const project = await withGivenRows([], "http");
  const okna = [{ ...DIRECT, extra_tables: ["search_queries"] }, METRICA].map((one) => ({ ...one, client: "Okna" }));
  project.configure([...okna, RIVAL], { clients: { Okna: { leads: [1] } } });
  const days = ["2026-02-28", "2026-03-01", "2026-03-02", "2026-03-03"];
  await project.costs(
    days.flatMap((stats_day, n) => [
      { stats_day, campaign_name: MARKUP, cost: 1000.25 * (n + 1), clicks: 2 },
      { stats_day, campaign_id: LONG_ID, campaign_name: FORMULA, cost: 10 },
    ]),
  );
  await project.visits(
    days.flatMap((day, n) => [
      { Date: day, GoalsID: [1], PurchaseID: [day], PurchaseRevenue: [3000 * n * n], PurchaseCurrency: ["RUB"] },
      { Date: day, DirectClickOrder: null, TrafficSource: "organic" },
    ]),
  );
  await project.costs(
    [
      { query: `+${MARKUP}`, cost: 70, conversions: 0 },
      { stats_day: "2026-03-03", query: "converting", cost: 5, conversions: 1 },
    ],
    { table: `${COSTS}_search_queries`, more: "query Nullable(String)" },
  );
  await project.costs([{ campaign_name: "Rival's secret", cost: 777.77 }], { table: "yd_rival_login_9" });
  const bytes = (name: string) => readFileSync(join(project.cwd, name));
  return { ...project, bytes };
}

/** The lines of a page's table, each as its label and its cells' figures by their titles. */
function linesIn(html: string, heading: string) {
  const section = parse(html)
    .querySelectorAll("section")
    .find((one) => one.querySelector("h2")?.text === heading);
  // A long name has a row of its own, above the figures.
  return section.querySelectorAll("tbody tr:not(.name)").map((row) => ({
    label: (row.querySelector("th") ?? row.previousElementSibling.querySelector("th")).firstChild.text,
    ...Object.fromEntries(
      row
        .querySelectorAll("td[data-name]")
        .map((cell) => [cell.attrs["data-name"].split(",")[0], cell.firstChild.text]),
    ),
  }));
}

async function sheetsOf(bytes: Buffer) {
  const sheets = await readWorkbook(bytes);
  const records = ([titles, ...rows]) =>
    rows.map((row) => Object.fromEntries(titles.map((title, n) => [title?.split(",")[0], row[n]])));
  return Object.fromEntries(sheets.map(({ sheet, data }) => [sheet, records(data)]));
}

describe("romi report --out", () => {
  it("writes each client's figures of --format json, with text as text and nothing of anyone else", async () => {
    const { run, json, read, bytes, cwd } = await agency();
    const written = await run(`report ${PERIOD} --compare --out out/{client}.html`);
    expect(written).toMatchObject({ code: 0, stdout: "✓ Wrote out/_Rival.html\n✓ Wrote out/Okna.html\n" });
    expect(written.stderr).toMatch(/Rival: yd_rival_login_9 lacks 2026-03-03/);
    await run(`report ${PERIOD} --compare --client okna --out out/{client}.XLSX`);
    expect(readdirSync(join(cwd, "out")).sort()).toEqual(["Okna.XLSX", "Okna.html", "_Rival.html"]);

    const [html, sheets] = [read("out/Okna.html"), await sheetsOf(bytes("out/Okna.XLSX"))];
    const rows = await json(`report ${PERIOD} --compare --client Okna --format json`);
    const titles = {
      cost: "Cost",
      clicks: "Clicks",
      visits: "Visits",
      leads: "Leads",
      cpl: "CPL",
      orders: "Orders",
      revenue: "Revenue",
      romi_percent: "ROMI",
    };
    expect(rows.map((row) => row.campaign_name)).toEqual([MARKUP, FORMULA]);
    for (const [n, row] of rows.entries()) {
      const [line, record] = [linesIn(html, "Campaigns")[n + 1], sheets.Campaigns[n]];
      expect([line.label, record.Campaign, record["Campaign id"]]).toEqual([
        row.campaign_name,
        row.campaign_name,
        row.campaign_id,
      ]);
      for (const [key, title] of Object.entries(titles)) {
        const cell = (value) => (value === null ? "–" : expect.closeTo(value / (title === "ROMI" ? 100 : 1), 6));
        expect([record[title], record[`Previous: ${title}`]]).toEqual([cell(row[key]), cell(row[`previous_${key}`])]);
        expect(line[title] === "–" ? null : Number(line[title].replace(/[,%]/g, ""))).toBe(
          row[key] === null ? null : Number(row[key]),
        );
      }
    }
    expect(sheets.Campaigns[1]).toMatchObject({ "Campaign id": LONG_ID, CPL: "–", Leads: 0 });
    expect(sheets.Campaigns.at(-1)).toMatchObject({ Campaign: "Total", Cost: 7021.75, "Change: Cost": 1.325 });
    expect(sheets["By day"][1]).toMatchObject({ Day: new Date("2026-03-03"), Cost: 4011 });
    expect(sheets["All channels"].at(-1)).toMatchObject({ Channel: "Total", Visits: 4, Leads: 2 });
    expect(Object.keys(sheets)).toEqual(["Summary", "By day", "Campaigns", "Wasted queries", "All channels", "Method"]);
    expect(sheets["Wasted queries"][0]).toMatchObject({ Query: `+${MARKUP}`, Cost: 70 });
    expect(linesIn(html, "Search queries with no conversion")).toMatchObject([
      { label: "Total" },
      { label: `+${MARKUP}`, Cost: "70.00" },
    ]);

    const page = parse(html);
    const tiles = page
      .querySelectorAll(".tiles > div")
      .map((tile) => tile.childNodes.map(({ text }) => text).join(" | "));
    expect(tiles).toContain("Cost | 7,021.75 RUB | ↑ +132.5% | was 3,020.75");
    expect(tiles).toContain("Cost per lead | 3,510.88 RUB | ↑ +132.5% worse | was 1,510.38");
    expect(tiles).toContain("Revenue | 39,000.00 RUB | ↑ +1,200.0% better | was 3,000.00");
    expect(page.querySelectorAll(".bar").map(({ text }) => text)).toEqual([
      "2 Mar: 3,010.75",
      "3 Mar: 4,011.00",
      "2 Mar: 1",
      "3 Mar: 1",
    ]);
    expect(page.querySelectorAll("script, img, link, [src], [href]")).toEqual([]);

    const xml = Object.values(unzipSync(bytes("out/Okna.XLSX")))
      .map((part) => strFromU8(part))
      .join("");
    expect(xml).not.toMatch(/<f[ >]/);
    for (const secret of [/rival/i, "777.77", SHOP.token, cwd, "romi.yaml"]) expect(html + xml).not.toMatch(secret);

    // The rival's table lacks a day, and it has no other source.
    const rival = read("out/_Rival.html");
    expect(rival).not.toMatch(/Okna|velo|окна|"client"|romi sync/);
    expect(linesIn(rival, "By day").slice(1)).toMatchObject([{ Cost: "777.77" }, { Cost: "–", Clicks: "–" }]);
    expect(
      parse(rival)
        .querySelectorAll(".bar, .gap, .caution")
        .map((one) => one.classNames)
        .join(),
    ).toBe("caution,gap,bar,gap,bar");
    expect(parse(rival).querySelector(".tiles").text).toContain("777.77 RUBlacks 1 day");
    expect(
      parse(rival)
        .querySelectorAll("h2")
        .map(({ text }) => text),
    ).toEqual(["Yandex Direct", "By day", "Campaigns", "How the figures were made", "Agreement with Yandex"]);
  });

  it("writes the other clients' files when one's settings are wrong, and names each client that gets none", async () => {
    const { run, configure, goals, cwd } = await agency();
    await goals({ 1: "Renamed" });
    const okna = [DIRECT, METRICA].map((one) => ({ ...one, client: "Okna" }));
    for (const Okna of [{ leads: ["Lead"] }, { lead_value: 5 }]) {
      configure([...okna, RIVAL, { ...WEBMASTER, client: "Site" }], { clients: { Okna, Left: { leads: [1] } } });
      expect(await run(`report ${PERIOD} --out out/{client}.html`)).toMatchObject({
        code: 2,
        stdout: "✓ Wrote out/_Rival.html\n",
        stderr: expect.stringMatching(/! .*"Left".*✗ No report for Okna.*Site: Webmaster 3 .* is in no report/s),
      });
    }
    expect((await run(`report ${PERIOD} --out one.html`)).stderr).toContain("put {client} in the name");
    expect(readdirSync(join(cwd, "out"))).toEqual(["_Rival.html"]);
  });

  it("takes no cost as whole while a login has no table, and lists no wasted query of a login with no goals", async () => {
    const { run, configure, costs, read, json } = await agency();
    const second = { ...DIRECT, connection_id: 4, login: "second" };
    const logins = [DIRECT, second].map((one) => ({ ...one, extra_tables: ["search_queries"] }));
    configure(
      [...logins, METRICA].map((one) => ({ ...one, client: "Okna" })),
      { clients: { Okna: { leads: [1] } } },
    );
    await run(`report ${PERIOD} --out a.html`);
    expect(parse(read("a.html")).querySelector(".caution")).not.toBeNull();
    expect(parse(read("a.html")).querySelector(".tiles").text).toContain("7,021.75 RUBlacks 2 days");
    expect(await json(`report ${PERIOD} --by client --json`)).toMatchObject([{ cpl: null, romi_percent: null }]);

    const rows = [{ campaign_id: 8, query: "uncounted", cost: 900, conversions: 0 }];
    for (const table of ["yd_second_4", "yd_second_4_search_queries"])
      await costs(rows, { table, more: "query String" });
    expect((await run(`report ${PERIOD} --out a.html`)).stderr).toContain("Direct 4 (second) counts no conversion");
    expect(linesIn(read("a.html"), "Search queries with no conversion").map(({ Cost }) => Cost)).toEqual([
      "70.00",
      "70.00",
    ]);
  });

  it("says that days agree only after a check that covers them, and warns of Webmaster's lost days but not its lag", async () => {
    const { run, configure, read, clock, warehouse, yandex } = await testProject({ backEnd: "http" });
    yandex.webmaster.settings.importantPages = [];
    configure([DIRECT, WEBMASTER]);
    await run("sync");
    expect((await run("report --from 2026-03-06 --out a.html")).stderr).not.toContain("total_history");
    expect(read("a.html")).toContain("Direct: cost</dt><dd>Agrees with Yandex, as checked on 2026-03-10");

    clock.advance(DAY);
    configure([{ ...DIRECT, check_days: 0 }]);
    await run("sync");
    configure([DIRECT, WEBMASTER]);
    await warehouse.query("DELETE FROM ywm_velo_shop_example_3_total_history WHERE date = '2026-03-06'");
    expect((await run("report --from 2026-03-06 --out a.html")).stderr).toContain("total_history lacks 2026-03-06");
    expect(read("a.html")).toContain("Direct: cost</dt><dd>Not checked");
  });

  it("speaks Russian, and says what is wrong with a file's name", async () => {
    const { run, read, cwd } = await agency();
    const { stdout } = await run(`report ${PERIOD} --client Okna --lang RU --by day`);
    expect(stdout).toMatch(
      /Дата +Расход, ₽ +Клики.*\n02\.03\.2026 +3\s010,75.*Итого.*На 6 кликов в Директе приходится 2 визита/s,
    );
    await run(`report ${PERIOD} --client Okna --lang ru --compare --out ru.html`);
    const shown = [stdout, parse(read("ru.html")).querySelector("main").structuredText].join(" ");
    const latin = shown
      .replaceAll(MARKUP, "")
      .replaceAll(FORMULA, "")
      .match(/[a-z]+/gi);
    expect([...new Set(latin)].sort()).toEqual(["Okna", "ROMI", "UTM"]);

    mkdirSync(join(cwd, "folder.html"));
    for (const [args, code, cure] of [
      ["--out all.html", 2, "put {client} in the name"],
      ["--out report.pdf", 2, "ends in .html or .xlsx"],
      ["--out a.html --by day", 2, "cannot be used with"],
      ["--lang de", 2, "en, ru"],
      ["--client ../Rival --out folder.html", 1, "name another file"],
    ]) {
      expect(await run(`report ${PERIOD} ${args}`)).toMatchObject({ code, stderr: expect.stringContaining(cure) });
    }
    expect(readdirSync(cwd).sort()).toEqual(["folder.html", "romi.yaml", "ru.html"]);
  });
});
