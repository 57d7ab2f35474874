// All that `romi` may use of the destination.
export { directoryOf, parseWarehouseConfig, type WarehouseConfig } from "./config.ts";
export { clickhouseRomi } from "./destination.ts";
export { loadedTables, readTableDays } from "./journal/table-days.ts";
export { describeTable, storedColumns, tableExists } from "./tables/stored-table.ts";
export { WarehouseBusyError } from "./warehouse/errors.ts";
export { type Database, engineIn, everywhere, identifier, literal, literals, qualified } from "./warehouse/sql.ts";
export { openWarehouse, type Warehouse } from "./warehouse/warehouse.ts";
