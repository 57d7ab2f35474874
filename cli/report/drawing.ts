import type { Screen } from "../terminal/screen.ts";
import { drawTable, type TableRow } from "../terminal/table.ts";
import { counted, grouped } from "../terminal/text.ts";
import type { Grouping } from "./report-sql.ts";

type Figure = string | number;

export interface ReportRow {
  client: string;
  part: "row" | "total" | "other";
  campaign_id?: string;
  campaign_name?: string;
  day?: string | null;
  currency: string;
  cost: Figure;
  clicks: Figure;
  visits: Figure;
  orders: Figure;
  revenue: Figure;
  romi_percent: Figure | null;
}

const NO_CLIENT = "(no client)";
const FIGURES = ["Cost", "Clicks", "Visits", "Orders", "Revenue", "ROMI"];

function money(amount: Figure): string {
  const [whole = "", cents = ""] = String(amount).split(".");
  return `${grouped(whole)}.${cents.padEnd(2, "0").slice(0, 2)}`;
}

/** Names that several campaigns bear, as those of two logins may. */
function sharedNames(rows: ReportRow[]): Set<string | undefined> {
  const named = rows.filter((row) => row.part === "row" && row.campaign_name);
  const idOf = new Map(named.map((row) => [row.campaign_name, row.campaign_id]));
  return new Set(
    named.filter((row) => idOf.get(row.campaign_name) !== row.campaign_id).map((row) => row.campaign_name),
  );
}

function labelOf(row: ReportRow, by: Grouping, namesakes: ReadonlySet<string | undefined>): string {
  if (by === "client") return row.client || NO_CLIENT;
  if (row.part === "total") return "Total";
  if (namesakes.has(row.campaign_name)) return `${row.campaign_id} ${row.campaign_name}`;
  return row.day ?? (row.campaign_name || (row.campaign_id === "0" ? "(no campaign id)" : `№ ${row.campaign_id}`));
}

function drawRows(screen: Screen, rows: ReportRow[], by: Grouping): string {
  const currencies = [...new Set(rows.map(({ currency }) => currency))];
  const mixed = currencies.length > 1;
  const namesakes = sharedNames(rows);
  const cellsOf = (row: ReportRow): TableRow => ({
    style: row.part === "total" ? "bold" : undefined,
    cells: [
      labelOf(row, by, namesakes),
      ...(mixed ? [row.currency] : []),
      money(row.cost),
      ...[row.clicks, row.visits, row.orders].map(grouped),
      money(row.revenue),
      row.romi_percent === null ? "–" : `${grouped(Number(row.romi_percent).toFixed(1))}%`,
    ],
  });
  const columns = [
    { title: by.replace(/^./, (letter) => letter.toUpperCase()), figure: false },
    ...(mixed ? [{ title: "", figure: false }] : []),
    ...FIGURES.map((title) => ({
      title: !mixed && /Cost|Revenue/.test(title) ? `${title}, ${currencies[0]}` : title,
      figure: true,
    })),
  ];
  return drawTable(screen, columns, rows.map(cellsOf));
}

function describeOthers(rows: ReportRow[]): string {
  const total = (key: "visits" | "orders"): number => rows.reduce((sum, row) => sum + Number(row[key]), 0);
  const revenue = rows.filter((row) => Number(row.orders) > 0).map((row) => `${money(row.revenue)} ${row.currency}`);
  const figures = [counted(total("visits"), "visit"), counted(total("orders"), "order"), ...revenue];
  return `Not from Direct: ${figures.join(", ")}.`;
}

/** One table for each client, or one for them all if the rows are clients. */
export function drawReport(screen: Screen, rows: ReportRow[], by: Grouping): string {
  if (by === "client") {
    const clients = rows.filter(({ part }) => part === "row");
    return clients.length > 0 ? drawRows(screen, clients, by) : "";
  }
  const clients = [...new Set(rows.map(({ client }) => client))];
  const sections = clients.map((client) => {
    const own = rows.filter((row) => row.client === client && row.part !== "other");
    const others = rows.filter((row) => row.client === client && row.part === "other");
    return [
      (client || clients.length > 1) && screen.paragraph(client || NO_CLIENT, "bold"),
      own.length > 0 && drawRows(screen, own, by),
      others.length > 0 && screen.paragraph(describeOthers(others), "dim"),
    ];
  });
  return sections.map((lines) => lines.filter(Boolean).join("\n")).join("\n\n");
}
