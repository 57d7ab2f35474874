import { expect, it } from "vitest";
import { addDays } from "#shared/days/calendar";
import { deduplicatingDestination } from "./deduplicating-destination.ts";
import { executables } from "./executables.ts";
import { Connection } from "./rig/connection.ts";
import { COSTS, DIRECT, expectClean, METRICA, SITE, setStage, VISITS, WEBMASTER, WEEK, YESTERDAY } from "./stage.ts";

const TWO_MORNINGS = [...WEEK, addDays(YESTERDAY, 1)];

async function connect(name, settings, mode = "incremental_deduped_history") {
  const stage = await setStage(executables());
  const destination = deduplicatingDestination();
  const connection = new Connection(stage.source(name, settings), destination, { mode });
  return { ...stage, connection, rows: destination.rows, sync: async () => expectClean(await connection.sync()) };
}

it("gives a deduplicating destination each visit and hit once, as last read", async () => {
  const { sync, rows, yandex, nextMorning, trueVisits } = await connect(METRICA);
  await sync();
  nextMorning();
  await sync();
  const hits = TWO_MORNINGS.flatMap((day) => [...yandex.metrica.hits(day, { fields: ["ym:pv:watchID"] })]);
  const storedHits = rows(VISITS.replace("sessions", "hits")).map((row) => row.WatchID);
  expect(storedHits.sort()).toEqual(hits.map((hit) => String(hit["ym:pv:watchID"])).sort());

  yandex.metrica.revise(YESTERDAY);
  await sync();
  const visits = rows(VISITS).map((row) => `${row.VisitID} ${row.VisitDuration}`);
  expect(visits.sort()).toEqual(trueVisits(TWO_MORNINGS));
});

it("gives it Webmaster's rows once each, and no key merges two rows", async () => {
  const { sync, rows, yandex, nextMorning } = await connect(WEBMASTER);
  const { truth, publishedDays, settings } = yandex.webmaster;
  settings.emptyFields = true;
  await sync();
  const firstSummary = truth.summary();
  nextMorning();
  await sync();

  const fourDays = (endpoint, rowsOf) =>
    publishedDays(endpoint)
      .slice(-4)
      .flatMap((day) => rowsOf(day));
  expect(rows(`${SITE}_popular_queries`)).toHaveLength(fourDays("popular", truth.popularQueries).length);
  expect(rows(`${SITE}_serp_queries`)).toHaveLength(fourDays("exports", truth.serpQueries).length);
  expect(rows(`${SITE}_total_history`)).toHaveLength(4);
  expect(rows(`${SITE}_summary`)).toEqual([...firstSummary, ...truth.summary()]);
  expect(rows(`${SITE}_important_urls`).map(({ url }) => url)).toEqual(truth.importantUrls().map(({ url }) => url));
});

it("declares no key for Direct, where a full refresh with overwrite gives right sums", async () => {
  const { sync, rows, connection, yandex, nextMorning, trueCosts } = await connect(DIRECT, { start_date: WEEK[0] });
  await expect(connection.sync()).rejects.toThrow("no primary key");

  connection.choices = { mode: "full_refresh_overwrite" };
  await sync();
  nextMorning();
  yandex.direct.revise(connection.source.config.login, YESTERDAY);
  await sync();
  const micros = (day) =>
    rows(COSTS).reduce((sum, row) => (row.stats_day === day ? sum + Math.round(row.cost * 1e6) : sum), 0);
  expect(TWO_MORNINGS.map((day) => ({ day, micros: `${micros(day)}` }))).toEqual(trueCosts(TWO_MORNINGS));
});
