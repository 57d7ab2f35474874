import { ConfigError } from "#shared/errors";
import { yandexDirect as DIRECT } from "#sources/yandex-direct/source";
import { convertedColumn as convertedColumnName } from "#sources/yandex-direct/tables";
import { yandexMetricaLogs as METRICA } from "#sources/yandex-metrica-logs/source";
import type { Connection } from "../project/connections.ts";

/** Each column by its name, with the meaning that its comment notes. */
export type Meanings = ReadonlyMap<string, string | undefined>;

interface Used {
  connection: Connection;
  table: string;
  columns: Meanings;
}

export interface CostTable extends Used {
  /** "with VAT" or "without VAT". */
  basis: string;
  currency: string;
}

export interface VisitTable extends Used {
  attribution: string;
}

export interface ClientTables {
  /** Connections without a client are reported together, under "". */
  client: string;
  costs: CostTable[];
  visits: VisitTable[];
  notes: string[];
}

/** Each column that the report needs, and the field that brings it. */
const NEEDED = new Map<unknown, Record<string, string>>([
  [DIRECT, { campaign_id: "CampaignId" }],
  [
    METRICA,
    Object.fromEntries(
      ["DirectClickOrder", "PurchaseID", "PurchaseRevenue", "PurchaseCurrency"].map((name) => [name, name]),
    ),
  ],
]);

export function isReported({ source }: Connection): boolean {
  return NEEDED.has(source);
}

export function sameClient(a: string | undefined, b: string | undefined): boolean {
  return (a ?? "").trim().toLowerCase() === (b ?? "").trim().toLowerCase();
}

/** The table's name without the connection's number, which is the same for two connections of one account. */
const accountOf = ({ table }: Used): string => table.replace(/_\d+$/, "");

function lackingFields({ connection, columns }: Used): string[] {
  return Object.entries(NEEDED.get(connection.source) ?? {}).flatMap(([column, field]) =>
    columns.has(column) ? [] : field,
  );
}

function tablesOfClient(
  client: string,
  connections: Connection[],
  columnsOf: ReadonlyMap<string, Meanings>,
): ClientTables {
  const notes: string[] = [];
  const present = connections.flatMap((connection): Used[] => {
    const columns = columnsOf.get(connection.key);
    if (!columns) notes.push(`${connection.title} has no table yet, so it is left out. Run "romi sync".`);
    return columns ? [{ connection, table: connection.key, columns }] : [];
  });

  // One account may be loaded twice, with other fields or another attribution. Adding both would double its figures.
  const used = present.filter((one) => {
    const twins = present.filter((other) => accountOf(other) === accountOf(one));
    const chosen = twins.find((twin) => lackingFields(twin).length === 0) ?? one;
    if (chosen !== one)
      notes.push(`${one.connection.title} is left out, as ${chosen.connection.title} has the same account.`);
    return chosen === one;
  });
  for (const one of used) {
    const fields = lackingFields(one);
    if (fields.length === 0) continue;
    throw new ConfigError(
      `The report needs ${fields.join(", ")}, which ${one.table} lacks. Add to "fields" of connection ${one.connection.id}, ` +
        `then run "romi reload ${one.connection.id} --from DAY --to DAY" for the days that are loaded already.`,
    );
  }

  const costs = used
    .filter(({ connection }) => connection.source === DIRECT)
    .map((one) => {
      const [basis, currency] = (one.columns.get("cost") ?? "").split(", ");
      return { ...one, basis: basis || "on an unknown VAT basis", currency: currency ?? "unknown" };
    });
  const visits = used
    .filter(({ connection }) => connection.source === METRICA)
    .map((one) => ({
      ...one,
      attribution: one.columns.get("DirectClickOrder")?.replace(/^attribution /, "") || "unknown",
    }));
  return { client, costs, visits, notes };
}

/** Groups connections by client, and picks the tables that the report reads. */
export function clientTables(connections: Connection[], columnsOf: ReadonlyMap<string, Meanings>): ClientTables[] {
  return connections
    .filter((one, n) => connections.findIndex(({ client }) => sameClient(client, one.client)) === n)
    .map(({ client = "" }) =>
      tablesOfClient(
        client,
        connections.filter((one) => sameClient(one.client, client)),
        columnsOf,
      ),
    );
}

/** The column that gives a table's cost in another currency, if it has one. */
export function convertedColumn({ columns, currency }: CostTable, to: string): string | undefined {
  const name = convertedColumnName(to);
  return currency !== to && columns.has(name) ? name : undefined;
}
