import { isDeepStrictEqual } from "node:util";
import { baselineRead, read, WAREHOUSE } from "./commands.ts";
import { shell } from "./measure.ts";
import type { Stand } from "./stand.ts";

/** The sources' tables, without the journal and the views. */
const DATA_NAMES = "'^y'";
export const DATA_TABLES = `system.tables WHERE database = 'romi' AND match(name, ${DATA_NAMES})`;

/** Reads each connection once, which also makes the simulator render its files. */
export async function countRecords(stand: Stand): Promise<number> {
  const reads = stand.connections.map((connection) => read(stand, connection)).join(" && ");
  return Number(await shell(stand.folder, `(${reads}) | LC_ALL=C grep -c '^{"type":"RECORD"'`));
}

export async function countStored(stand: Stand, directory = WAREHOUSE): Promise<number> {
  const [stored] = await stand.query<{ rows: number }>(
    directory,
    `SELECT count() AS rows FROM merge('romi', ${DATA_NAMES})`,
  );
  return Number(stored?.rows);
}

/** The baseline does not read Metrica's list of goals. */
const recordsIn = (file: string): string => `
  SELECT arraySort(JSONExtractKeysAndValuesRaw(line, 'record', 'data')) AS record
  FROM file('${file}', LineAsString) WHERE line LIKE '%"type":"RECORD"%' AND line NOT LIKE '%"stream":"ym_goals_%'`;

/** Compares the count of the records and a sum of their hashes, which takes in every key and value in any order. */
export async function assertSameRecords(stand: Stand): Promise<void> {
  const files = ["ours.jsonl", "theirs.jsonl"];
  const digests = files.map((file) => `SELECT count(), toString(sum(cityHash64(record))) FROM (${recordsIn(file)})`);
  for (const connection of stand.connections) {
    await shell(stand.folder, `${read(stand, connection)} > ${files[0]}`);
    await shell(stand.folder, `${baselineRead(stand, connection)} > ${files[1]}`);
    const [one, other] = await stand.query("scratch", digests.join(" UNION ALL "));
    if (!one || !isDeepStrictEqual(one, other)) {
      const odd = await stand.query(
        "scratch",
        `SELECT record FROM (${files.map(recordsIn).join(" UNION ALL ")})
        GROUP BY record HAVING count() % 2 = 1 ORDER BY record LIMIT 2`,
      );
      throw new Error(`The source and the baseline give different records, such as ${JSON.stringify(odd)}`);
    }
  }
  for (const file of files) stand.remove(file);
}
