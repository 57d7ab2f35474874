import { literal } from "#destination/index";
import { SHOP } from "#simulator/shop";
import { COSTS, DIRECT, METRICA, testProject, VISITS } from "../cli/project.ts";

const DAY = "2026-03-02";

/** A project whose tables no source has loaded. A row gives only what differs from campaign 7 on 2 March. */
export async function withGivenRows(
  connections: object[] = [DIRECT, METRICA],
  backEnd: "embedded" | "http" = "embedded",
) {
  const project = await testProject({ backEnd });
  project.configure(connections);

  function create(table: string, columns: string, rows: object[]) {
    const lines = literal(rows.map((row) => JSON.stringify(row)).join("\n"));
    const structure = literal(columns.replace(/ COMMENT '.*?'/g, ""));
    return project.warehouse.query(`CREATE TABLE ${table} (${columns}) ENGINE = MergeTree ORDER BY tuple()
      AS SELECT * FROM format(JSONEachRow, ${structure}, ${lines})`);
  }

  return {
    ...project,
    costs: (rows: object[], { table = COSTS, meaning = "without VAT, RUB", more = "" } = {}) =>
      create(
        table,
        `stats_day Date, utm_source String, utm_medium String, utm_campaign String, cost Decimal(18, 6) COMMENT '${meaning}',
          clicks UInt64, campaign_id Nullable(UInt64), campaign_name Nullable(String), criterion Nullable(String),
          conversions Nullable(Float64)${more && `, ${more}`}`,
        rows.map((row) => ({ stats_day: DAY, campaign_id: 7, clicks: 1, ...row })),
      ),
    visits: (rows: object[], table = VISITS) =>
      create(
        table,
        `VisitID UInt64, Date Date, ClientID UInt64, TrafficSource String, AdvEngine String, UTMSource String, UTMMedium String,
          UTMCampaign String, DirectClickOrder Nullable(UInt64) COMMENT 'attribution LAST', GoalsID Array(UInt32),
          GoalsPrice Array(Int64), GoalsOrder Array(String), PurchaseID Array(String), PurchaseRevenue Array(Float64),
          PurchaseCurrency Array(String)`,
        rows.map((row, n) => ({ VisitID: n + 1, Date: DAY, DirectClickOrder: 7, ...row })),
      ),
    goals: (names: Record<number, string>) =>
      create(
        `ym_goals_${SHOP.counterId}_2`,
        "GoalID UInt64, Name String",
        Object.entries(names).map(([GoalID, Name]) => ({ GoalID, Name })),
      ),
    /** The report's rows as CSV. */
    async lines(args: string) {
      const { stdout, stderr, code } = await project.run(`report ${args} --format csv`);
      if (code !== 0) throw new Error(stderr);
      return stdout.trim().split("\n").slice(1);
    },
  };
}
