import type { Runtime } from "#shared/protocol/runtime";
import type { Layout } from "#shared/tables/layout";
import type { WarehouseConfig } from "./config.ts";
import { openJournal } from "./journal/journal.ts";
import { createStaging, dropLeftovers, dropTable, stagingName } from "./publish/staging.ts";
import { swapPartitions } from "./publish/swap.ts";
import { alter, emptyTable, prepareTable } from "./tables/prepare.ts";
import { qualified } from "./warehouse/sql.ts";
import { openWarehouse, type Warehouse } from "./warehouse/warehouse.ts";

const PROBE_TABLE = "_romi_check";
/** Several checks may run at once. A check's table that is older than this was left by one that died. */
const LONGEST_CHECK_SECONDS = 3600;
const PROBE: Layout = {
  columns: [
    { name: "day", type: "Date", required: true },
    { name: "time", type: "DateTime" },
  ],
  sort_key: ["day"],
  day_column: "day",
  partition: "none",
  technical: "none",
};

/** Runs every kind of statement that a load does, so that ClickHouse itself names a missing grant. */
async function tryStatements(
  warehouse: Warehouse,
  name: string,
  staging: string,
  { output, clock }: Runtime,
): Promise<void> {
  const prepare = (layout: Layout): ReturnType<typeof prepareTable> =>
    prepareTable(warehouse, name, { layout, selected: layout.columns, afresh: false, now: clock.now() }, output);
  await prepare(PROBE);
  const table = await prepare({ ...PROBE, technical: "created" });
  await createStaging(warehouse, staging, table, []);
  await warehouse.insert(staging, ["day"], Buffer.from('{"day":"2000-01-01"}'));
  await swapPartitions({ warehouse, table, staging }, ["all"], []);
  await warehouse.run(`DELETE FROM ${qualified(warehouse, name)} WHERE day = '2000-01-01'`);
  await alter(warehouse, staging, ["DELETE WHERE day != '2000-01-01'"]);
  await alter(warehouse, staging, [`MOVE PARTITION ID 'all' TO TABLE ${qualified(warehouse, name)}`]);
  await emptyTable(warehouse, table, {
    ...PROBE,
    columns: [{ name: "time", type: "DateTime", zone: "Asia/Omsk", meaning: "without VAT" }],
  });
}

/** Answers with a line for the user, or throws. */
export async function check(config: WarehouseConfig, runtime: Runtime): Promise<string> {
  const warehouse = await openWarehouse(config, runtime.silenceMs);
  const [name, staging] = [stagingName(PROBE_TABLE), stagingName(PROBE_TABLE)];
  try {
    warehouse.assertWritable();
    await openJournal(warehouse);
    await dropLeftovers(warehouse, PROBE_TABLE, { olderThanSeconds: LONGEST_CHECK_SECONDS });
    try {
      await tryStatements(warehouse, name, staging, runtime);
    } finally {
      await dropTable(warehouse, staging);
      await dropTable(warehouse, name);
    }
    const copies = warehouse.replicated ? " Tables are replicated." : "";
    return `ClickHouse ${warehouse.version} is ready to load into the database ${warehouse.database}.${copies}`;
  } finally {
    await warehouse.close();
  }
}
