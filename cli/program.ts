// Commands are imported when they run, so that `romi --help` does not wait for the connectors to load.
import { Command, CommanderError, InvalidArgumentError, Option } from "commander";
import { messageOf, OutputClosedError } from "#shared/errors";
import { version } from "../package.json";
import { EXIT, type ExitCode, exitCodeOf } from "./exit-codes.ts";
import type { Host } from "./host.ts";
import { Screen } from "./terminal/screen.ts";

function accepting(pattern: RegExp, cure: string): (typed: string) => string {
  return (typed) => {
    if (pattern.test(typed)) return typed.replace(/\/+$/, "");
    throw new InvalidArgumentError(cure);
  };
}

const address = accepting(/^https?:\/\/[^@?#\s]+$/i, "Give an address like https://example.com.");
const variableName = accepting(/^[A-Za-z_]\w*$/, "Give a name of Latin letters, digits and _.");
const count = (typed: string): number => Number(accepting(/^[1-9]\d{0,3}$/, "Give a number from 1 to 9999.")(typed));
const amount = (typed: string): number =>
  Number(
    accepting(/^\d{1,12}([.,]\d\d?)?$/, "Give an amount such as 1000.")(typed.replace(/\s/g, "")).replace(",", "."),
  );

/** In any letter case. The first value is the default. */
function choice(flags: string, description: string, values: string[]): Option {
  const oneOf = accepting(new RegExp(`^(${values.join("|")})$`), `Give one of: ${values.join(", ")}.`);
  return new Option(flags, description)
    .choices(values)
    .argParser((typed) => oneOf(typed.toLowerCase()))
    .default(values[0]);
}
const format = (): Option => choice("--format <format>", "the output", ["table", "csv", "tsv", "json"]);
const json = (): Option => new Option("--json", "the same as --format json").implies({ format: "json" });
const bom = (): Option => new Option("--bom", "start with the mark by which Excel knows UTF-8");
const parallel = (): Option =>
  new Option("--parallel <n>", "how many connections move data at once").argParser(count).default(4);
const tokenName = (): Option =>
  new Option("--token-name <name>", "the token's variable (default: YANDEX_TOKEN)").argParser(variableName);
const client = (): Option => new Option("--client <name>", "only this client's connections");
const sources = (): Option =>
  new Option("--source <names>", "only these services, such as metrica,webmaster").argParser(
    (typed, earlier: string[] = []) => [...earlier, ...typed.split(",")],
  );

const GROUPINGS = ["campaign", "day", "week", "month", "client", "channel", "keyword", "query", "placement"];
const IDS = "connection_id of each connection (default: all)";
const AFTERWORD = `
First steps: romi demo, or romi auth, init, check, sync, report.
Exit codes: 0 well, 1 failed or days missing, 2 wrong settings, 3 already
running, 130 interrupted.`;

/** Runs one command line, and answers with its exit code. */
export async function romi(args: string[], host: Host): Promise<ExitCode> {
  let exitCode: ExitCode = EXIT.ok;
  const program = new Command("romi")
    .description("Loads Yandex Direct, Metrica and Webmaster into ClickHouse.")
    .version(version)
    .option("-c, --config <file>", "the settings (default: romi.yaml)")
    .addHelpText("after", AFTERWORD)
    .configureHelp({ showGlobalOptions: true, subcommandTerm: (command) => command.name() })
    .configureOutput({ writeOut: (text) => host.stdout.write(text), writeErr: (text) => host.stderr.write(text) })
    .exitOverride();

  // commander has checked the options, but can't type them: each command declares its own.
  function perform(command: Command, run: (options: never, words: string[]) => Promise<ExitCode>): void {
    command.action(async () => {
      exitCode = await run(command.optsWithGlobals() as never, command.args);
    });
  }

  perform(
    program
      .command("demo")
      .description("try it on a simulated shop, with no token")
      .option("--dir <folder>", "where the demo's files go", "romi-demo"),
    async (options) => (await import("./demo/demo.ts")).demo(host, options),
  );
  perform(
    program
      .command("auth")
      .description("get a Yandex OAuth token")
      .option("--client-id <id>", "the ClientID of your Yandex application")
      .addOption(sources())
      .addOption(tokenName())
      .option("--oauth-url <url>", "Yandex OAuth's address", address, "https://oauth.yandex.ru"),
    async (options) => (await import("./setup/auth.ts")).auth(host, options),
  );
  perform(
    program
      .command("init")
      .description("add what the token can see to romi.yaml")
      .argument("[name...]", "only these logins, counter ids or sites")
      .option("--client <name>", "the client that the new connections belong to")
      .option("--from <day>", "their first day (default: only the newest days)")
      .addOption(choice("--vat <basis>", "how Direct's cost is stored", ["with", "without"]).default(undefined))
      .option("-y, --yes", "add everything without asking")
      .addOption(sources())
      .addOption(tokenName())
      .option("--api-url <url>", "one address for all APIs, such as a simulator's", address),
    async (options, names) => (await import("./setup/init.ts")).init(host, names, options),
  );
  perform(
    program
      .command("check")
      .description("try each connection and the warehouse")
      .argument("[id...]", IDS)
      .addOption(client())
      .option("--notify", "also send a trial notice"),
    async (options, ids) => (await import("./setup/check.ts")).check(host, ids, options),
  );
  perform(
    program
      .command("sync")
      .description("load the days that are due")
      .argument("[id...]", IDS)
      .addOption(client())
      .option("--schedule <cron>", 'stay running, and sync at these Moscow times, such as "0 5 * * *"')
      .option("--brief", "log only warnings and each connection's result")
      .addOption(parallel()),
    async (options, ids) =>
      "schedule" in (options as object)
        ? (await import("./sync/schedule.ts")).schedule(host, ids, options)
        : (await import("./sync/sync.ts")).sync(host, ids, options),
  );
  perform(
    program
      .command("reload")
      .description("load a period again and replace it")
      .argument("[id...]", "connection_id of each connection")
      .addOption(client())
      .requiredOption("--from <day>", "the first day")
      .requiredOption("--to <day>", "the last day")
      .addOption(
        choice("--delete <what>", "period also replaces days that come back empty or short; table empties the table", [
          "nothing",
          "period",
          "table",
        ]),
      )
      .option("-y, --yes", "empty the table, or cancel an unfinished reload, without asking")
      .addOption(parallel()),
    async (options, ids) => (await import("./sync/reload.ts")).reload(host, ids, options),
  );
  perform(
    program
      .command("status")
      .description("draw each table's days as a calendar")
      .argument("[id...]", IDS)
      .addOption(client())
      .option("--calendars", "draw every table, also with several clients")
      .option("--months <n>", "how many months to draw, besides those with missing days", count, 3)
      .option("--json", "print JSON, for a monitor"),
    async (options, ids) => (await import("./status/status.ts")).status(host, ids, options),
  );
  perform(
    program
      .command("verify")
      .description("set each day's sums beside Yandex's totals")
      .argument("[id...]", IDS)
      .addOption(client())
      .option("--from <day>", "the first day (default: as far back as check_days)")
      .option("--to <day>", "the last day (default: yesterday)")
      .option("--period <period>", "yesterday, last-week, last-month or a month such as 2026-12")
      .option("--json", "print JSON, for a monitor"),
    async (options, ids) => (await import("./verify/verify.ts")).verify(host, ids, options),
  );
  perform(
    program
      .command("goals")
      .description("list Metrica's goals, with their converted visits of 30 days")
      .argument("[id...]", IDS)
      .addOption(client())
      .option("--json", "print JSON"),
    async (options, ids) => (await import("./goals/goals.ts")).goals(host, ids, options),
  );
  perform(
    program
      .command("copy")
      .description("copy from or to another warehouse: move, back up, restore")
      .option("--from <where>", "file:FOLDER, a server's address, or a YAML file that names a warehouse")
      .option("--to <where>", "the same, for the other direction")
      .option("--database <name>", "the database there (default: the same name)"),
    async (options) => (await import("./copy/copy.ts")).copy(host, options),
  );
  perform(
    program
      .command("query")
      .description("run SQL in the warehouse")
      .argument("<sql>", "the statement, or - to read it from standard input")
      .addOption(format())
      .addOption(json())
      .addOption(bom()),
    async (options, [sql = ""]) => (await import("./query/query.ts")).query(host, sql, options),
  );
  perform(
    program
      .command("report")
      .description("show cost, leads, CPL, orders, revenue and ROMI")
      .option("--from <day>", "the first day (default: 30 days, or all that are loaded)")
      .option("--to <day>", "the last day (default: yesterday)")
      .option("--period <name>", "yesterday, last-week, last-month, or a month such as 2026-12")
      .option("--compare", "set the previous period beside it")
      .addOption(client())
      .addOption(choice("--by <what>", "a row for each", GROUPINGS))
      .addOption(
        choice("--vat <basis>", "cost with or without VAT (default: as stored)", ["with", "without"]).default(
          undefined,
        ),
      )
      .option("--no-conversions", "only keywords, queries or placements with cost and no conversion")
      .option("--min-cost <amount>", "only rows that cost at least this", amount)
      .addOption(format())
      .addOption(json())
      .addOption(bom())
      .option("--sql", "print the query of these rows")
      .addOption(choice("--lang <language>", "the report's language", ["en", "ru"]))
      .addOption(
        new Option(
          "--out <file>",
          "write the whole report to FILE.html or FILE.xlsx; {client} in the name gives a file for each",
        ).conflicts(["by", "conversions", "minCost", "format", "json", "bom", "sql"]),
      ),
    async (options) => (await import("./report/report.ts")).report(host, options),
  );
  perform(program.command("views").description("create or update the views for BI tools"), async (options) =>
    (await import("./views/views.ts")).views(host, options),
  );
  perform(
    program
      .command("airbyte")
      .description("hand the connections over to Airbyte")
      .command("register")
      .description("create or update definitions, sources, the destination and daily connections")
      .argument("[id...]", IDS)
      .option("--url <url>", "Airbyte's address", address, "http://localhost:8000")
      .option("--workspace <id>", "its id or name, if there are several")
      .option("--image-prefix <prefix>", "what stands before the images' names", "romi")
      .option("--tag <tag>", "the images' tag", version)
      .option("--warehouse-url <url>", "ClickHouse's address as Airbyte reaches it", address)
      .option("--dry-run", "only say what would be done"),
    async (options, ids) => (await import("./airbyte/register.ts")).register(host, ids, options),
  );

  try {
    await program.parseAsync(args, { from: "user" });
    return exitCode;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.ok : EXIT.misuse;
    // The owner of the stream reports its failure. EPIPE is none: as with `| head`, the reader has all that it wants.
    if (error instanceof OutputClosedError) return /EPIPE/.test(error.message) ? EXIT.ok : EXIT.failed;
    new Screen(host.stderr, host.env).tell("bad", messageOf(error));
    return exitCodeOf(error);
  }
}
