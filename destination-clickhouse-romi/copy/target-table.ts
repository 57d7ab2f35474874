import { ConfigError } from "#shared/errors";
import { jointMeaning, meaningIn } from "#shared/tables/meanings";
import { noteMeaning } from "../tables/ddl.ts";
import { engineObstacle } from "../tables/obstacles.ts";
import { alter, comment, described, isEmpty } from "../tables/prepare.ts";
import { describeTable, type StoredTable } from "../tables/stored-table.ts";
import { engineIn, everywhere, identifier, literal } from "../warehouse/sql.ts";
import type { Warehouse } from "../warehouse/warehouse.ts";

const UP_TO_COLUMNS = /^CREATE TABLE (?:`(?:[^`\\]|\\.)*`|[^`(])+/s;
/** It names disks that only the source has. */
const STORAGE_POLICY = /, storage_policy = '\w+'|storage_policy = '\w+', /;

/** The source's own definition, with the engine that the target's database needs. */
async function createLike(source: Warehouse, target: Warehouse, { name, clauses }: StoredTable): Promise<void> {
  const [{ ddl, engine } = { ddl: "", engine: "" }] = await source.query<{ ddl: string; engine: string }>(`
    SELECT create_table_query AS ddl, engine_full AS engine FROM system.tables
    WHERE database = ${literal(source.database)} AND name = ${literal(name)}`);
  const columns = ddl.slice(0, ddl.lastIndexOf(` ENGINE = ${engine}`)).replace(UP_TO_COLUMNS, "");
  await target.run(
    `CREATE TABLE ${everywhere(target, name)} ${columns} ` +
      `ENGINE = ${engineIn(target, "MergeTree")}${clauses.replace(STORAGE_POLICY, "")}`,
  );
}

function columnsToAdd(original: StoredTable, table: StoredTable): string[] {
  const columns = original.columns.filter(({ computed }) => !computed);
  return columns.flatMap(({ name, type, comment }, n) => {
    if (table.columns.some((column) => column.name === name)) return [];
    const previous = columns[n - 1];
    const placement = previous ? `AFTER ${identifier(previous.name)}` : "FIRST";
    return `ADD COLUMN ${identifier(name)} ${type} COMMENT ${literal(comment)} ${placement}`;
  });
}

/** ALTER commands after which the comments are true of both tables' rows. Throws if a column can't hold both. */
function meaningsToSet(original: StoredTable, table: StoredTable, hasRows: boolean): string[] {
  return table.columns.flatMap((column) => {
    const meaning = meaningIn(original.columns.find(({ name }) => name === column.name)?.comment ?? "");
    const noted = meaningIn(column.comment);
    if (!meaning) return [];
    const joint = hasRows && noted ? (jointMeaning(noted, meaning) ?? jointMeaning(meaning, noted)) : meaning;
    if (joint) return joint === noted ? [] : noteMeaning(column, joint);
    throw new ConfigError(
      `Its column ${column.name} holds "${meaning}" in the source and "${noted}" in the target. ` +
        "Rename or drop the target's table, and copy again.",
    );
  });
}

/** Creates the table in the target, or adds what the one there lacks for the source's rows. */
export async function prepareTarget(source: Warehouse, target: Warehouse, original: StoredTable): Promise<StoredTable> {
  const { name } = original;
  const found = await describeTable(target, name);
  if (found) {
    const obstacle = engineObstacle(target, found);
    if (obstacle) throw new ConfigError(`The target's table can't take the rows. ${obstacle}`);
    await comment(target, name, meaningsToSet(original, found, !(await isEmpty(target, name))));
    await alter(target, name, columnsToAdd(original, found));
  } else await createLike(source, target, original);
  return described(target, name);
}
