import { type DayRange, type DaySet, intersect, span, union } from "../days/ranges.ts";
import { type Connector, type Inputs, runCommandLine } from "../protocol/command-line.ts";
import type { Runtime } from "../protocol/runtime.ts";
import { secretsOf, specOf } from "../settings/form.ts";
import { parseSettings } from "../settings/values.ts";
import type { Check } from "../tables/markers.ts";
import type { Table } from "../tables/table.ts";
import { checkOf, totalsFor } from "./check.ts";
import { contextOf } from "./context.ts";
import { discoveredStream } from "./discover.ts";
import { read } from "./read.ts";
import type { SourceConfig, SourceFacts } from "./settings.ts";
import type { Access, Account, Source } from "./source.ts";
import { openStreams, tablesOf } from "./streams.ts";

/** A source as its executable, `romi` and the tests call it: with a config as the user wrote it. */
export interface SourceConnector extends Connector, SourceFacts {
  /** Checks a config and gives its tables. `where` names it in the error. */
  prepare(config: unknown, where?: string): { config: SourceConfig; tables: Table[] };
  accounts(access: Access, runtime: Runtime): Promise<Account[]>;
  /** Asks Yandex for these days' totals, and gives the check of each table that has any, by its name. For `romi verify`. */
  checksOf(config: unknown, days: DayRange, runtime: Runtime): Promise<Map<string, Check>>;
  /** Resolves to false when it has reported a failure. */
  read(inputs: Inputs, runtime: Runtime): Promise<boolean>;
}

export function defineSource<Config extends SourceConfig, Session>(source: Source<Config, Session>): SourceConnector {
  function configFor(typed: unknown, { output }: Runtime): Config {
    const config = parseSettings(source.settings, typed);
    output.hide(secretsOf(specOf(source.settings).connectionSpecification, config));
    return config;
  }

  return {
    ...source.facts,
    spec: () => specOf(source.settings),
    prepare(typed, where) {
      const config = parseSettings(source.settings, typed, where);
      return { config, tables: tablesOf(source, config) };
    },
    accounts: (access, runtime) => source.accounts(access, contextOf(runtime)),
    check: async (typed, runtime) => source.check(configFor(typed, runtime), contextOf(runtime)),
    async checksOf(typed, [from, to], runtime) {
      const config = configFor(typed, runtime);
      const tables = tablesOf(source, config).filter(({ totals }) => totals);
      const servedOf = ({ oldestDay }: Table): DaySet =>
        intersect([[from, to]], span(oldestDay?.(runtime.clock.now()) ?? from, to));
      const [asked] = union(...tables.map(servedOf));
      if (!asked || !source.totals) return new Map();
      const session = await source.connect(config, contextOf(runtime), tables);
      const totals = await source.totals(session, asked);
      const checks = openStreams(source, config, session, tables).map((stream): [string, Check] => {
        const { table } = stream;
        const days = servedOf(table);
        return [table.name, checkOf(stream, table.layout.columns, days, totalsFor(table, totals, days))];
      });
      return new Map(checks);
    },
    async read(inputs, runtime) {
      try {
        return await read(source, configFor(inputs.config, runtime), inputs, runtime);
      } catch (error) {
        runtime.output.fail(error);
        return false;
      }
    },
  };
}

export function runSource(source: SourceConnector): Promise<void> {
  return runCommandLine(`source-${source.name}`, source, [
    {
      name: "discover",
      description: "print the streams and their columns",
      takes: [],
      async run({ config }, { output }) {
        await output.send({
          type: "CATALOG",
          catalog: { streams: source.prepare(config).tables.map(discoveredStream) },
        });
        return true;
      },
    },
    { name: "read", description: "print the days that are due", takes: ["catalog", "state"], run: source.read },
  ]);
}
