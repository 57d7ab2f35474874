import { HOUR } from "#shared/days/clock";
import { SHOP } from "#simulator/shop";
import { yandexWebmaster } from "#sources/yandex-webmaster/source";
import { type MakeSubject, moscowToday, type Row, type Watched } from "./subject.ts";

const PAGES = ["/", "/sale?season=winter", "/cart"];
const FIGURES = ["total_shows", "total_clicks", "avg_show_position", "avg_click_position"];

export const webmaster: MakeSubject = ({ webmaster, url }, random, now) => {
  const { settings, truth, newestDay } = webmaster;
  const config = { access_token: SHOP.token, connection_id: 1, api_url: url, host: SHOP.site, lookback_days: 3 };
  const usual = {
    exportDelay: 0,
    taskFails: false,
    corruptLine: undefined,
    freeUnitsPerDay: 1000,
    ordersDown: false,
    blankedDays: [],
  };
  Object.assign(settings, {
    lag: random.int(1, 3),
    queriesPerDay: 3,
    importantPages: PAGES.slice(0, 2),
    exportRows: (path: string) => (path === "/cart" ? 0 : 2),
  });

  const table = (set: string, columns: string[], rows: (day: string, path: string) => object[]): Watched => ({
    name: `ywm_velo_shop_example_1_${set}`,
    kind: "partitioned",
    dayColumn: "date",
    columns,
    newest: () => newestDay("history"),
    settlesAfter: () => config.lookback_days - 1,
    forms: (day, path) => [rows(day, path) as Row[]],
  });
  const today = (): string => moscowToday(now());
  const totals: Watched["totals"] = (day) => ({
    main: truth.totalHistory(day).flatMap(({ total_shows, total_clicks }) => [total_shows, total_clicks]),
  });
  const others: Watched[] = [
    {
      ...table("popular_queries", ["query_id", "query_text", ...FIGURES], truth.popularQueries),
      totals,
      mayBeEmpty: true,
    },
    {
      ...table("total_history", [...FIGURES, "external_links_count"], truth.totalHistory),
      totals,
      areZeros: (rows) => rows.length === 1 && Number(rows[0]?.total_shows) === 0,
      settlesAfter: () => 13,
    },
    { ...table("summary", ["sqi", "searchable_pages_count"], truth.summary), kind: "summary", newest: today },
    {
      ...table("important_urls", ["url", "update_date", "title", "searchable"], () => truth.importantUrls()),
      kind: "snapshot",
      newest: today,
    },
  ];
  const exports: Watched = {
    ...table("serp_queries", ["query", "region_id", "clicks", "impressions", "position"], (day, path) =>
      truth.serpQueries(day, [path]),
    ),
    pathColumn: "path",
    paths: () => settings.importantPages as string[],
    // An export is paid for, so it is never read again.
    settlesAfter: () => 0,
  };

  return {
    source: yandexWebmaster,
    config,
    selects: true,
    secrets: [SHOP.token],
    windowDays: 3,
    lagDays: 3,
    hasOrder: (day) =>
      webmaster.tasks().some(({ dates, orderedAt }) => dates.includes(day) && now() < orderedAt + 72 * HOUR),
    tables: random.chance(0.1)
      ? [...others, exports]
      : [random.pick([exports, exports, exports, ...others, ...others.slice(0, 2), ...others.slice(0, 2)])],
    revise(day) {
      webmaster.revise(day);
      return "other figures";
    },
    answerShort(days) {
      settings.blankedDays = days;
      return { what: "zeros", totalsAreRight: false };
    },
    change() {
      settings.importantPages = PAGES.filter((_, n) => n === 0 || random.chance(0.6));
      return { what: `pages ${settings.importantPages}` };
    },
    troubles: {
      "a bad cell"() {
        const bad = random.int(1, 6);
        settings.corruptLine = (line, number) => (number === bad ? line.replace(/"[\d.]+"$/, '"first"') : line);
      },
      "exports that take hours"() {
        settings.exportDelay = 4 * HOUR;
      },
      "exports that fail"() {
        settings.taskFails = () => random.chance(0.6);
      },
      "little quota"() {
        settings.freeUnitsPerDay = random.int(0, 4);
      },
      "forgotten tasks": webmaster.forgetTasks,
    },
    calm: () => Object.assign(settings, usual),
    leftAtYandex: () => [],
  };
};
