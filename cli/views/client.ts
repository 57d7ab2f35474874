// A client as the views see it: plain data, from which all their SQL is built.
import type { Database } from "#destination/index";
import type { VatPeriod } from "#sources/yandex-direct/money/vat";
import type { Connection } from "../project/connections.ts";

export interface StoredTable {
  connection: Connection;
  name: string;
  dayColumn: string;
  /** A SELECT with a row for each `day` in the journal: how many rows and which columns were published for it. */
  journalSql: string;
  /** `meaning` is what the column's comment notes, such as "with VAT, RUB". */
  columns: ReadonlyMap<string, { type: string; meaning: string | undefined }>;
}

/** Direct's cost table, or its search queries or placements. */
export interface CostTable extends StoredTable {
  storedWithVat: boolean;
  /** The account's own. */
  currency: string;
  /** Its cost holds a VAT rate from the settings, which may have been another when a day was loaded. */
  hasOwnRate: boolean;
  /** By today's settings. */
  vatPeriods: VatPeriod[];
  /** The column that has the cost in the currency of most of the client's orders, if that is another. */
  converted: { column: string; currency: string } | undefined;
  /** The columns whose sum is Direct's own conversions. */
  conversions: string[];
}

/** A goal as romi.yaml names it. A name may stand for several ids, as in two counters. */
export interface Goal {
  name: string;
  ids: string[];
}

/** What is amiss with a client's connections, whatever the period. Connections are named by their titles. */
export type SetupNote =
  | { kind: "no_table"; connection: string }
  /** A site whose client has no connection to Direct or Metrica. */
  | { kind: "only_search"; connection: string }
  | { kind: "loaded_twice"; connection: string; kept: string }
  | { kind: "shared_account"; connection: string }
  | { kind: "unlabelled_cost"; table: string; withVat: boolean };

export interface Client {
  /** Connections without a client count as one, named "". */
  name: string;
  database: Database;
  costs: CostTable[];
  /** One of its logins has no table yet, so the others' cost is not all. */
  lacksLogin: boolean;
  queries: CostTable[];
  placements: CostTable[];
  visits: StoredTable[];
  /** One of its counters has no table yet, so the others' visits are not all. */
  lacksCounter: boolean;
  sites: (StoredTable & { host: string })[];
  /** The currency of the rows that have no cost. */
  currency: string;
  /** The currency of `leadValue`, and of a purchase that names none. */
  ownCurrency: string;
  leads: Goal[];
  leadValue: number | undefined;
  /** Where orders are counted: among e-commerce purchases, at the reaches of a goal, or nowhere if that is unknown. */
  orders: "purchases" | Goal | undefined;
  notes: SetupNote[];
  /** What is wrong in its entry in romi.yaml, such as a goal that can't be found, each with its cure. What depends on that is not measured. */
  mistakes: string[];
}
