import { HOUR } from "#shared/days/clock";
import { CURRENT_FIELDS } from "#simulator/metrica/index";
import { SHOP } from "#simulator/shop";
import { yandexMetricaLogs } from "#sources/yandex-metrica-logs/source";
import { type MakeSubject, moscowToday, type Row, shifted, type Watched } from "./subject.ts";

/** With all fields an order is split, and the last of these comes from another log than the first. */
const VISITS = { VisitID: "visitID", DateTime: "dateTime", ClientID: "clientID", VisitDuration: "visitDuration" };
const CHOSEN = { RegionCity: "regionCity", GoalsID: "goalsID", OfflineCallTag: "offlineCallTag" };
const HITS = { WatchID: "watchID", DateTime: "dateTime", URL: "URL", IsPageView: "isPageView", VisitID: "visitID" };
const ALL_FIELDS = CURRENT_FIELDS.visits.filter((name) => name !== "ym:s:isRobotPro");

/** Only a gap of over 20 visits counts, so some days must have more. The others stay small, to be quick. */
const visitsPerDay = (day: string): number => (/[169]$/.test(day) ? 32 : 3);

const named = (prefix: string, columns: Record<string, string>): string[] =>
  Object.values(columns).map((name) => prefix + name);

const renamed = (row: Row, prefix: string, columns: Record<string, string>): Row =>
  Object.fromEntries(Object.entries(columns).map(([column, name]) => [column, row[prefix + name]]));

export const metrica: MakeSubject = ({ metrica, url }, random, now) => {
  const pages = random.chance(0.4) ? ["PageURLs"] : [];
  const fields = [...(random.chance(0.12) ? ALL_FIELDS : Object.keys(CHOSEN)), ...pages];
  const config = {
    access_token: SHOP.token,
    connection_id: 1,
    api_url: url,
    counter_id: SHOP.counterId,
    lookback_days: 3,
    fields,
    include_hits: random.chance(0.3),
  };
  const { quotaBytes, callsPerDay } = metrica.settings;
  const usual = {
    visitsPerDay,
    rowLimit: undefined,
    prepareMs: 0,
    outcome: "processed",
    corrupt: undefined,
    quotaBytes,
    callsPerDay,
  };
  const counts = new Set<string>();
  const foreign = metrica.addForeignLog();
  const newest = (): string => shifted(moscowToday(now()), -1);
  const hitsOf = (day: string): Row[] =>
    Array.from(metrica.hits(day, { fields: named("ym:pv:", HITS) }), (hit) => renamed(hit, "ym:pv:", HITS));

  function visitForms(day: string): Row[][] {
    const columns = { ...VISITS, ...CHOSEN };
    const visits = Array.from(
      metrica.visits(day, { fields: named("ym:s:", columns) }),
      (visit): Row => ({ ...renamed(visit, "ym:s:", columns), PageURLs: pages.length > 0 ? visit.pageUrls : null }),
    );
    if (pages.length === 0 || day < newest()) return [visits];
    // Pages after midnight are in today's log, which can't be ordered yet.
    const views = hitsOf(day).filter((hit) => hit.IsPageView);
    const untilMidnight = (visit: Row): unknown =>
      (visit.PageURLs as string[]).slice(0, views.filter((hit) => hit.VisitID === visit.VisitID).length);
    return [visits.map((visit) => ({ ...visit, PageURLs: untilMidnight(visit) }))];
  }

  const sessions: Watched = {
    name: `ym_sessions_${SHOP.counterId}_1`,
    kind: "unpartitioned",
    dayColumn: "Date",
    columns: [...Object.keys(VISITS), ...Object.keys(CHOSEN), "PageURLs"],
    newest,
    settlesAfter: () => Math.max(config.lookback_days - 1, pages.length),
    forms: visitForms,
    totals(day) {
      const { visits, goalReaches, purchases, revenue } = metrica.totals(day);
      return { main: [visits], others: [goalReaches, purchases, revenue] };
    },
    hasOtherColumns: (rows) => !/UTMSource/.test(config.fields.join()) && rows.some((row) => row.UTMSource),
  };
  const hits: Watched = {
    ...sessions,
    name: `ym_hits_${SHOP.counterId}_1`,
    kind: "partitioned",
    columns: Object.keys(HITS),
    settlesAfter: () => config.lookback_days - 1,
    forms: (day) => [hitsOf(day)],
    totals: (day) => ({ main: [metrica.totals(day).visits] }),
    hasOtherColumns: undefined,
    isUncounted: true,
  };

  return {
    source: yandexMetricaLogs,
    config,
    secrets: [SHOP.token],
    windowDays: 7,
    lagDays: 0,
    rereadsWeekly: true,
    hasOrder: (day) =>
      metrica.logs().some((log) => log.date1 <= day && day <= log.date2 && now() < log.createdAt + 72 * HOUR),
    tables: config.include_hits ? [sessions, hits] : [sessions],
    revise(day) {
      if (random.chance(0.3) && metrica.addConversion(day, { kind: "crm", visit: 1 })) return "an order from the CRM";
      // Totals that come back to an earlier value hide the changes in between, from any check.
      const { visits } = metrica.totals(day);
      counts.add(`${day} ${visits}`);
      const addVisits = random.pick([
        0,
        ...[1, 1, -1, -3].filter((n) => !counts.has(`${day} ${Math.max(0, visits + n)}`)),
      ]);
      metrica.revise(day, { addVisits });
      return `${addVisits} visits more`;
    },
    answerShort(days) {
      const limit = random.pick([0, 2]);
      // Hits have no total, so only an empty day of them shows. In PageURLs not even that does.
      metrica.settings.rowLimit = (day, source) => {
        if (!days.includes(day)) return undefined;
        if (source === "hits") return limit === 0 && pages.length === 0 ? 0 : undefined;
        return metrica.totals(day).visits > 24 ? limit : 0;
      };
      return { what: `logs of ${limit} rows`, totalsAreRight: true };
    },
    change() {
      config.fields = config.fields === fields ? [...fields, "UTMSource"] : fields;
      return { what: `${config.fields.length} fields` };
    },
    troubles: {
      "a bad cell"() {
        const bad = shifted(newest(), -random.int(0, 6));
        metrica.settings.corrupt = (cells, { day, row, fields }) =>
          day === bad && row === 1
            ? cells.map((cell, n) => (/:dateTime$/.test(fields[n] ?? "") ? "noon" : cell))
            : cells;
      },
      "logs that take hours"() {
        metrica.settings.prepareMs = 4 * HOUR;
      },
      "logs that fail"() {
        metrica.settings.outcome = () => random.pick(["processing_failed", "canceled", "processed"]);
      },
      "little space for logs"() {
        metrica.settings.quotaBytes = 2 ** 20 + random.int(0, 4000);
      },
      "a spent limit of calls"() {
        metrica.settings.callsPerDay = random.int(1, 12);
      },
    },
    calm() {
      // A log keeps its bad cell or its few rows, which would trouble the next run too.
      if (metrica.settings.corrupt || metrica.settings.rowLimit)
        for (const { id } of metrica.leftBehind()) metrica.endLog(id);
      Object.assign(metrica.settings, usual);
    },
    leftAtYandex: () => [
      ...metrica.leftBehind().map(({ id }) => `log ${id}`),
      ...metrica
        .logs()
        .flatMap(({ id, status }) => (id === foreign && status !== "processed" ? "a foreign log cleaned" : [])),
    ],
  };
};
