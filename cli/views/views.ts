import { everywhere, literal, type Warehouse } from "#destination/index";
import { messageOf } from "#shared/errors";
import { EXIT, type ExitCode } from "../exit-codes.ts";
import type { Host } from "../host.ts";
import { chooseConnections } from "../project/connections.ts";
import { openProject, type Project, type ProjectOptions } from "../project/project.ts";
import { withWarehouse } from "../project/warehouse.ts";
import { Screen } from "../terminal/screen.ts";
import { digestOf, VIEWS, viewDefinitions } from "./definitions.ts";
import { readClients } from "./read-clients.ts";
import { strayEntries } from "./settings.ts";

/** The start of a view's comment, by which ours are told from a user's. A digest of its SELECT follows. */
const MARK = "Made by romi, which replaces it. ";

interface Outcome {
  /** The public views that are now as romi.yaml says. */
  ready: string[];
  /** Each names its cure. */
  mistakes: string[];
  failures: string[];
}

/** Creates the views, replaces those whose SELECT has changed, and drops those of clients that are gone. */
async function keepViews(warehouse: Warehouse, project: Project): Promise<Outcome> {
  const clients = await readClients(warehouse, project, chooseConnections(project, []));
  const definitions = viewDefinitions(warehouse, clients);
  const outcome: Outcome = { ready: [], mistakes: clients.flatMap(({ mistakes }) => mistakes), failures: [] };
  const existing = await warehouse.query<{ name: string; comment: string }>(`
    SELECT name, comment FROM system.tables
    WHERE database = ${literal(warehouse.database)} AND match(name, '^_?(${VIEWS.map(({ name }) => name).join("|")})')`);

  for (const [name, definition] of definitions) {
    const comment = MARK + digestOf(definition);
    const found = existing.find((table) => table.name === name);
    if (found && !found.comment.startsWith(MARK)) {
      outcome.mistakes.push(`${name} exists and romi did not make it, so it stays. Rename it to get romi's view.`);
      continue;
    }
    try {
      const create = `CREATE ${found ? "OR REPLACE " : ""}VIEW ${everywhere(warehouse, name)}`;
      if (found?.comment !== comment) await warehouse.run(`${create} ${definition} COMMENT ${literal(comment)}`);
      if (!name.startsWith("_")) outcome.ready.push(name);
    } catch (error) {
      outcome.failures.push(messageOf(error));
    }
  }
  for (const { name, comment } of existing) {
    const isStale = !definitions.has(name) && comment.startsWith(MARK) && /^_\w+_[\da-f]{16}$/.test(name);
    if (isStale) await warehouse.run(`DROP VIEW IF EXISTS ${everywhere(warehouse, name)}`);
  }
  return { ...outcome, failures: [...new Set(outcome.failures)] };
}

/** For the end of a sync, which no view may fail: it gives warnings and never throws. */
export async function refreshViews(warehouse: Warehouse, project: Project): Promise<string[]> {
  const notUpdated = (cause: string): string => `The views are not up to date. ${cause}`;
  try {
    const { mistakes, failures } = await keepViews(warehouse, project);
    return [...strayEntries(project), ...mistakes, ...failures.slice(0, 1).map(notUpdated)];
  } catch (error) {
    return [notUpdated(messageOf(error))];
  }
}

export async function views(host: Host, options: ProjectOptions): Promise<ExitCode> {
  const project = await openProject(host, options);
  const { ready, mistakes, failures } = await withWarehouse(project, (warehouse) => keepViews(warehouse, project));
  if (ready.length > 0 && failures.length === 0) {
    new Screen(host.stdout, host.env).tell("good", `Up to date: ${ready.join(", ")}.`);
  }
  const margin = new Screen(host.stderr, host.env);
  for (const warning of strayEntries(project)) margin.tell("warning", warning);
  for (const problem of [...mistakes, ...failures]) margin.tell("bad", problem);
  if (failures.length > 0) return EXIT.failed;
  return mistakes.length > 0 ? EXIT.misuse : EXIT.ok;
}
