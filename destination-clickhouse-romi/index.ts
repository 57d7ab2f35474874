// All that `romi` may use of the destination.
export { directoryOf, parseWarehouseConfig, type WarehouseConfig } from "./config.ts";
export { type CopiedTable, copyTable, tablesToCopy } from "./copy/copy-table.ts";
export { clickhouseRomi } from "./destination.ts";
export type { Finding } from "./journal/entries.ts";
export { journalDaysSql, loadedTables, readTableDays } from "./journal/read-table-days.ts";
export {
  damagedDays,
  daysWhere,
  isStoredEmpty,
  NO_PAGE_DAYS,
  type TableDays,
  wholePageDays,
} from "./journal/table-days.ts";
export { describeTable, storedColumns, tableExists } from "./tables/stored-table.ts";
export { checkTable } from "./totals/check-table.ts";
export { notedTotals } from "./totals/judge.ts";
export { WarehouseBusyError } from "./warehouse/errors.ts";
export { engineIn as engineInChild, serveEngine } from "./warehouse/sharing/child.ts";
export { releaseWhenIdle } from "./warehouse/sharing/release.ts";
export { whenFree } from "./warehouse/sharing/wait.ts";
export { type Database, engineIn, everywhere, identifier, literal, literals, qualified } from "./warehouse/sql.ts";
export { type Opening, openWarehouse, type Warehouse } from "./warehouse/warehouse.ts";
