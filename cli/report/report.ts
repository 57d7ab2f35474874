import { resolve } from "node:path";
import type { Warehouse } from "#destination/index";
import { earlier, yesterday } from "#shared/days/calendar";
import type { DayRange } from "#shared/days/ranges";
import { ConfigError, messageOf } from "#shared/errors";
import { EXIT, type ExitCode, exitCodeOf } from "../exit-codes.ts";
import type { Host } from "../host.ts";
import { chosenPeriod, type PeriodOptions, previousPeriod } from "../period.ts";
import { type ClientOption, chooseConnections } from "../project/connections.ts";
import { openProjectOrDemo, type Project } from "../project/project.ts";
import { withWarehouse } from "../project/warehouse.ts";
import { printAnswer, type QueryOptions } from "../query/query.ts";
import { Screen } from "../terminal/screen.ts";
import type { Client } from "../views/client.ts";
import { readClients } from "../views/read-clients.ts";
import { strayEntries } from "../views/settings.ts";
import { breakdownTables } from "../views/sql/breakdown.ts";
import { type RowFilter, readBreakdownAgreement, readList } from "./breakdowns.ts";
import { drawClients, drawList, drawReport } from "./drawing.ts";
import { isSpan } from "./figures-sql.ts";
import { warningsOf } from "./files/contents.ts";
import { formatOf, pathsOf } from "./files/names.ts";
import { writeReport } from "./files/write.ts";
import { type Basis, isWarning, type Note, type Report, type Row } from "./model.ts";
import { basisOf, readFullReport, readReport } from "./read-report.ts";
import { figureRows, type Grouping, isBreakdown, listRows, rowsSql } from "./rows-sql.ts";
import { readScope, type Scope, usualPeriod } from "./scope.ts";
import type { Dictionary } from "./words/dictionary.ts";
import { wholeNote } from "./words/labels.ts";
import { LANGUAGES, type Language } from "./words/languages.ts";

interface ReportOptions extends QueryOptions, PeriodOptions, ClientOption {
  by: Grouping;
  compare?: boolean | undefined;
  vat?: "with" | "without" | undefined;
  /** `--no-conversions` makes it false. */
  conversions?: boolean | undefined;
  minCost?: number | undefined;
  sql?: boolean | undefined;
  lang?: Language | undefined;
  /** The file, or with `{client}` the files, to write. */
  out?: string | undefined;
}

/** How many keywords, queries or placements of a client a table lists. The other formats list all. */
const LISTED_ROWS = 200;

const isReported = ({ costs, visits }: Client): boolean => costs.length + visits.length > 0;

function checkOptions({ by, compare, conversions, format, sql, out }: ReportOptions): void {
  if (out !== undefined) formatOf(out);
  if (conversions === false && !isBreakdown(by)) {
    throw new ConfigError("--no-conversions goes with --by keyword, query or placement.");
  }
  if (compare && (isBreakdown(by) || (isSpan(by) && (sql || format !== "table")))) {
    throw new ConfigError(
      `Rows by ${by} have no previous period. Use --compare with --by campaign, channel or client.`,
    );
  }
}

interface Chosen {
  /** One for each client that has cost or visits. */
  scopes: Scope[];
  /** The clients that have neither. Their notes say why. */
  absent: Client[];
  /** The clients that get no report, as their entry in romi.yaml is wrong. */
  mistaken: Client[];
}

export async function readScopes(
  warehouse: Warehouse,
  project: Project,
  options: PeriodOptions & ClientOption & Pick<ReportOptions, "compare" | "vat">,
  now: number,
): Promise<Chosen> {
  const [from, typedTo] = chosenPeriod(options, now);
  const to = earlier(typedTo ?? yesterday(now), yesterday(now));
  if (from && from > to) throw new ConfigError(`--from is ${from}, but the last day that can be loaded is ${to}.`);
  const all = await readClients(warehouse, project, chooseConnections(project, [], options));
  const mistaken = all.filter(({ mistakes }) => mistakes.length > 0);
  const others = all.filter((client) => !mistaken.includes(client));
  const clients = others.filter(isReported).sort((a, b) => a.name.localeCompare(b.name));
  const absent = others.filter((client) => !isReported(client));
  if (clients.length === 0) {
    if (mistaken.length > 0) throw new ConfigError(mistaken.flatMap(({ mistakes }) => mistakes).join(" "));
    throw new ConfigError(
      absent.some(({ notes }) => notes.some(({ kind }) => kind === "no_table"))
        ? 'These connections have no tables yet. Run "romi sync" first.'
        : `${project.path} has no connection to Direct or Metrica${options.client ? " for that client" : ""}. Run "romi init".`,
    );
  }
  const period: DayRange = from ? [from, to] : await usualPeriod(warehouse, clients, to, typedTo !== undefined);
  const request = { period, previousPeriod: options.compare ? previousPeriod(period) : undefined, vat: options.vat };
  const scopes: Scope[] = [];
  for (const client of clients) scopes.push(await readScope(warehouse, client, request));
  return { scopes, absent, mistaken };
}

/** One client's part of the output. Only a table for people has a drawing. */
interface Section {
  client: string;
  drawing?: string | undefined;
  report?: Report;
  basis?: Basis;
  notes: Note[];
}

function printRemarks(screen: Screen, words: Dictionary, { basis, notes }: Section, prefix: string): void {
  const sentences = basis && words.basis(basis).join(" ");
  if (sentences) screen.say(prefix + sentences, "dim");
  const distinct = new Map(notes.map((note) => [wholeNote(words, note), note]));
  for (const [text, note] of distinct) screen.tell(isWarning(note) ? "warning" : "item", prefix + text);
}

export async function report(host: Host, options: ReportOptions): Promise<ExitCode> {
  checkOptions(options);
  const { by, minCost } = options;
  const [screen, words, now] = [new Screen(host.stdout, host.env), LANGUAGES[options.lang ?? "en"], host.clock.now()];
  const forPeople = !options.sql && options.format === "table";
  const filter: RowFilter = { noConversions: options.conversions === false, minCost };
  const isShown = ({ figures }: Row): boolean => minCost === undefined || (figures.cost ?? -1) >= minCost;
  const project = await openProjectOrDemo(host, options);
  const stderr = new Screen(host.stderr, host.env);
  for (const warning of strayEntries(project)) stderr.tell("warning", warning);
  let exitCode: ExitCode = EXIT.ok;

  /** One client's failure does not stop the others' reports. */
  function fail({ name }: Client, error: unknown): void {
    stderr.tell("bad", `No report${name && ` for ${name}`}. ${messageOf(error)}`);
    exitCode = exitCodeOf(error);
  }

  async function sectionOf(warehouse: Warehouse, scope: Scope): Promise<Section> {
    const client = scope.client.name;
    if (!isBreakdown(by)) {
      const read = await readReport(warehouse, scope, now);
      const drawing = forPeople && by !== "client" ? drawReport(screen, words, read, by, isShown) : undefined;
      return { client, drawing, report: read, basis: read.basis, notes: read.notes };
    }
    const notes = [...scope.client.notes, ...(await readBreakdownAgreement(warehouse, scope, by, now)).notes];
    const list = forPeople && (await readList(warehouse, scope, by, filter, LISTED_ROWS));
    const basis: Basis = { vat: basisOf(scope).vat, attribution: [], leadGoals: [], revenue: { kind: "none" } };
    return { client, drawing: list ? drawList(screen, words, { ...list, notes }, by) : undefined, basis, notes };
  }

  /** The warnings go to whoever runs romi, with their cures, before the files are sent on. */
  async function writeFiles(warehouse: Warehouse, { scopes, absent, mistaken }: Chosen, out: string): Promise<void> {
    const warn = (client: string, notes: Note[]): void =>
      printRemarks(stderr, words, { client, notes }, client && `${client}: `);
    // Clients that get no report count too, or a name without {client} could get another's report than was meant.
    const names = [...scopes.map(({ client }) => client), ...mistaken].map(({ name }) => name);
    const paths = pathsOf(out, names);
    for (const [n, scope] of scopes.entries()) {
      try {
        const [path = out, full] = [paths[n], await readFullReport(warehouse, scope, now)];
        await writeReport(resolve(host.cwd, path), full, words, now);
        screen.tell("good", words.file.written(path));
        warn(full.client, warningsOf(full));
      } catch (error) {
        fail(scope.client, error);
      }
    }
    for (const { name, notes } of absent) warn(name, notes);
  }

  await withWarehouse(project, async (warehouse) => {
    const chosen = await readScopes(warehouse, project, options, now);
    const { scopes, absent, mistaken } = chosen;
    for (const client of mistaken) fail(client, new ConfigError(client.mistakes.join(" ")));
    if (options.out !== undefined) return writeFiles(warehouse, chosen, options.out);
    const sections: Section[] = [];
    for (const scope of scopes) sections.push(await sectionOf(warehouse, scope));
    if (isBreakdown(by) && scopes.every(({ client }) => breakdownTables(client, by).length === 0)) {
      throw new ConfigError(
        [...new Set(sections.flatMap(({ notes }) => notes.map((note) => wholeNote(words, note))))].join(" "),
      );
    }
    sections.push(...absent.map(({ name, notes }) => ({ client: name, notes })));

    // A file or a query must hold nothing else, so there the explanations go to stderr.
    const margin = forPeople ? screen : stderr;
    const [{ period, previousPeriod: previous }] = scopes as [Scope];
    margin.say(words.heading(by, period, previous), forPeople ? "bold" : "dim");
    const reports = sections.flatMap((section) => section.report ?? []);
    if (options.sql) screen.print(rowsSql(scopes, by, filter));
    else if (!forPeople) {
      const rows = isBreakdown(by) ? listRows(warehouse, scopes, by, filter) : [figureRows(reports, by, isShown)];
      await printAnswer(screen, rows, options);
    } else if (by === "client") screen.print(`\n${drawClients(screen, words, reports, isShown)}\n`);
    for (const section of sections) {
      const name = section.client || (sections.length > 1 ? words.labels.noClient : "");
      if (section.drawing) screen.print(`\n${name ? `${screen.paragraph(name, "bold")}\n` : ""}${section.drawing}\n`);
      printRemarks(margin, words, section, !section.drawing && sections.length > 1 ? `${name}: ` : "");
    }
  });
  return exitCode;
}
