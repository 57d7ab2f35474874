import pLimit from "p-limit";
import { addDays, earlier, yesterday } from "#shared/days/calendar";
import { type DayRange, union } from "#shared/days/ranges";
import { ConfigError, messageOf } from "#shared/errors";
import { redact } from "#shared/http/redaction";
import type { Check } from "#shared/tables/markers";
import { EXIT, type ExitCode } from "../exit-codes.ts";
import type { Host } from "../host.ts";
import { listen } from "../listener.ts";
import { chosenPeriod, type PeriodOptions } from "../period.ts";
import { type ClientOption, type Connection, chooseConnections } from "../project/connections.ts";
import { openProject, type ProjectOptions } from "../project/project.ts";
import { withWarehouse } from "../project/warehouse.ts";
import { surveyTable } from "../status/survey.ts";
import { StateStore } from "../store/state-store.ts";
import { Screen } from "../terminal/screen.ts";
import { counted, printable } from "../terminal/text.ts";
import { type ComparedDay, type ComparedTable, compareTable, isDiffering } from "./compare.ts";
import { drawComparison } from "./drawing.ts";

interface VerifyOptions extends ProjectOptions, PeriodOptions, ClientOption {
  json?: boolean | undefined;
}

interface Verified {
  connection: Connection;
  period: DayRange;
  /** The period, and the days around it that a sync checks: they show the table's usual ratio and its rate of VAT. */
  asked: DayRange;
  checks: Map<string, Check>;
  /** Why Yandex gave no totals. */
  error: string | undefined;
  tables: ComparedTable[];
}

const CALLS_AT_ONCE = 8;

const countOf = (tables: ComparedTable[], test: (day: ComparedDay) => boolean): number =>
  tables.flatMap(({ days }) => days.filter(test)).length;
const isUnchecked = ({ result }: ComparedDay): boolean => result === "not_checked";

function jsonOf({ connection, period, error, tables }: Verified): object {
  return {
    connection_id: connection.id,
    source: connection.source.name,
    client: connection.client ?? null,
    from: period[0],
    to: period[1],
    error: error ?? null,
    tables: tables.map((compared) => ({
      name: compared.table.name,
      basis: compared.table.totals?.basis,
      differing_days: countOf([compared], isDiffering),
      days: compared.days.map(({ day, result, finding, ours, yandex, moneyFactor }) => ({
        day,
        result,
        only_by_reload: finding?.held ?? null,
        ours: ours ?? null,
        yandex: yandex ?? null,
        money_factor: moneyFactor,
      })),
    })),
  };
}

/** Asks Yandex for its totals before the warehouse is opened, so that the wait locks nobody out. */
async function askYandex(host: Host, connections: Connection[], options: PeriodOptions): Promise<Verified[]> {
  const last = yesterday(host.clock.now());
  const [from, typedTo = last] = chosenPeriod(options, host.clock.now());
  if (from && from > last) throw new ConfigError(`--from is ${from}, but the last day that can be loaded is ${last}.`);
  const to = earlier(typedTo, last);
  const sharedValues = new Map<string, unknown>();
  return pLimit(CALLS_AT_ONCE).map(connections, async (connection): Promise<Verified> => {
    const { source, settings, config } = connection;
    const checkDays = config.check_days || source.checkDays;
    const period: DayRange = [from ?? addDays(to, 1 - checkDays), to];
    const asked = union([period], [[addDays(last, 1 - checkDays), last]])[0] ?? period;
    const runtime = { clock: host.clock, output: listen(host.clock, () => {}), sharedValues };
    const verified: Verified = { connection, period, asked, checks: new Map(), error: undefined, tables: [] };
    try {
      return { ...verified, checks: await source.checksOf(settings, asked, runtime) };
    } catch (error) {
      return { ...verified, error: redact(messageOf(error), [config.access_token]) };
    }
  });
}

export async function verify(host: Host, ids: string[], options: VerifyOptions): Promise<ExitCode> {
  const screen = new Screen(host.stdout, host.env);
  const project = await openProject(host, options);
  const all = await askYandex(host, chooseConnections(project, ids, options), options);
  await withWarehouse(project, async (warehouse) => {
    const store = new StateStore(warehouse);
    const [states, runs, now] = [await store.read("state"), await store.read("run"), host.clock.now()];
    for (const { connection, period, asked, checks, tables } of all) {
      for (const table of connection.tables) {
        const check = checks.get(table.name);
        const background = { connection, state: states.get(table.name), run: runs.get(connection.key) };
        const facts = check && (await surveyTable(warehouse, table.name, background, now)).facts;
        if (check && facts) tables.push(await compareTable(warehouse, table, facts, check, { period, asked }, now));
      }
    }
  });

  const tables = all.flatMap((one) => one.tables);
  const [differing, unchecked] = [countOf(tables, isDiffering), countOf(tables, isUnchecked)];
  const agreeing = countOf(tables, ({ result }) => result === "agrees" || result === "own_gap");
  const failed = all.filter(({ error }) => error);
  if (options.json) {
    screen.print(
      printable(JSON.stringify({ differing_days: differing, unchecked_days: unchecked, connections: all.map(jsonOf) })),
    );
  } else {
    const hasPeriod = Boolean(options.from ?? options.period);
    for (const compared of tables) drawComparison(screen, compared, hasPeriod);
    for (const { connection, error } of failed) screen.tell("bad", `${connection.title} is not checked. ${error}`);
    if (unchecked > 0) screen.tell("warning", `Not checked: ${counted(unchecked, "day")}.`);
    if (differing > 0) {
      screen.tell(
        "bad",
        `Differing from Yandex: ${counted(differing, "day")}. Syncs mend them, unless a line above names a reload.`,
      );
    } else if (agreeing === 0) screen.tell("warning", "No stored day was compared.");
    else
      screen.tell(
        unchecked + failed.length > 0 ? "item" : "good",
        `Agreeing with Yandex: ${counted(agreeing, "day")}. None differs.`,
      );
  }
  const hadNoTotals = unchecked > 0 && agreeing === 0;
  return differing + failed.length > 0 || hadNoTotals ? EXIT.failed : EXIT.ok;
}
