import { ConfigError } from "#shared/errors";
import { MEBIBYTE } from "#shared/rows/lines";
import { diskFull } from "../warehouse/errors.ts";
import { literal } from "../warehouse/sql.ts";
import type { Pair } from "./swap.ts";

const MARGIN = 16 * MEBIBYTE;
/** ClickHouse starts to delete in a part only with this many times its size free. */
const DELETE_FACTOR = 1.1;

/**
 * Refuses to touch stored rows on a nearly full disk. There, REPLACE PARTITION can add the new rows and then fail to
 * remove the old ones, and DELETE waits for space without end.
 */
export async function checkSpace({ warehouse, table }: Pair, how: "swap" | "delete"): Promise<void> {
  const sql = `
    SELECT disk_name AS disk, max(bytes_on_disk) AS part, min(free_space) AS free
    FROM (
      SELECT disk_name, bytes_on_disk FROM system.parts
      WHERE active AND database = ${literal(warehouse.database)} AND table = ${literal(table.name)}
    ) AS parts JOIN system.disks AS disks ON disk_name = name
    GROUP BY disk`;
  const disks = await warehouse.query<{ disk: string; part: string; free: string }>(sql).catch((error: unknown) => {
    // The grants on system.parts and system.disks are optional.
    if (error instanceof ConfigError) return [];
    throw error;
  });
  for (const { disk, part, free } of disks) {
    const needed = MARGIN + (how === "delete" ? DELETE_FACTOR * Number(part) : 0);
    if (Number(free) >= needed) continue;
    throw diskFull(`Replacing stored rows needs ${Math.ceil(needed / MEBIBYTE)} MiB on ClickHouse's disk "${disk}".`);
  }
}
