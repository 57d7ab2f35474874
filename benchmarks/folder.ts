// What an embedded warehouse costs as it ages: the time to start a command, and the size of its folder.

import { attachAgain } from "#destination/warehouse/lazy-tables";
import { addDays } from "#shared/days/calendar";
import { SHOP } from "#simulator/shop";
import { romi, WAREHOUSE } from "./commands.ts";
import { type Measurement, measure, quoted, shell } from "./measure.ts";
import { NEWEST_DAY, openStand, type Stand } from "./stand.ts";
import { goalCells, table, verdict } from "./tables.ts";

const ACCOUNTS = 20;
const HISTORY_DAYS = 3 * 365;
const FIRST_WEEK = 7;
const ROUNDS = 3;
const RUNS = 20;
const MOST_SLOWDOWN = 2;
const MOST_OVERHEAD = 1.5;

/** Each account is a client with a week that was synced, and older days that are copies of the newest. */
async function agency(accounts: number): Promise<Stand> {
  const names = Array.from({ length: accounts }, (_, n) => `c${n}`);
  const stand = await openStand(({ direct }) => {
    direct.settings.rowsPerDay = 20;
    for (const login of names) direct.addClient({ login });
    return names.map((login) => ({ source: "yandex-direct", login, client: login, check_days: 0 }));
  });
  await shell(stand.folder, romi(stand, "sync"));
  const tables = names.map((login, n) => `yd_${login}_${n + 1}`);
  await stand.query(
    WAREHOUSE,
    `USE romi; ${tables.map((name) => attachAgain({ database: "romi", table: name })).join("; ")};
     CREATE TABLE history AS ${tables[0]};
     INSERT INTO history SELECT day.* REPLACE (toDate('${addDays(NEWEST_DAY, -FIRST_WEEK)}') - number AS stats_day)
     FROM numbers(${HISTORY_DAYS - FIRST_WEEK}) AS days, (SELECT * FROM ${tables[0]} WHERE stats_day = '${NEWEST_DAY}') AS day
     SETTINGS max_partitions_per_insert_block = 0;
     ${tables.map((name) => `ALTER TABLE ${name} ATTACH PARTITION ALL FROM history`).join("; ")};
     DROP TABLE history SYNC`,
  );
  return stand;
}

export async function startUp(): Promise<string[]> {
  const [many, alone] = [await agency(ACCOUNTS), await agency(1)];
  const empty = await openStand(() => alone.connections);
  const pairs: [words: string, name: string, against: Stand][] = [
    ["query 'SELECT 1'", "empty", empty],
    ...["sync", "status", "report"].map((word): [string, string, Stand] => [`${word} --client c0`, "alone", alone]),
  ];
  const rows: string[][] = [];
  try {
    for (const [words, name, against] of pairs) {
      const [ours, theirs]: [Measurement[], Measurement[]] = [[], []];
      for (let round = 0; round < ROUNDS; round++) {
        ours.push(await measure(many.folder, romi(many, words)));
        theirs.push(await measure(against.folder, romi(against, words)));
      }
      const goal = { way: `${ACCOUNTS} accounts`, against: name, atMost: MOST_SLOWDOWN };
      rows.push([`\`romi ${words}\``, ...goalCells(goal, ours, theirs)]);
    }
  } finally {
    await Promise.all([many, alone, empty].map((stand) => stand.close()));
  }
  return table("Start-up, with three years of days", ["Command", "Ours", "Against", "Ratio", "By CPU", "Goal"], rows);
}

async function kibibytes(stand: Stand, paths: string[]): Promise<number> {
  return Number.parseInt(await shell(stand.folder, `du -skc ${paths.map(quoted).join(" ")} | tail -1`), 10);
}

/** Each sync replaces the last week of both tables. Live data are the folders of the parts that queries read. */
export async function disk(): Promise<string[]> {
  const stand = await openStand(() => [
    { source: "yandex-direct", login: SHOP.login },
    { source: "yandex-metrica-logs", counter_id: SHOP.counterId },
  ]);
  try {
    for (let run = 0; run < RUNS; run++) await shell(stand.folder, romi(stand, "sync"));
    const whole = await kibibytes(stand, [WAREHOUSE]);
    const listing = romi(stand, "query --format json 'SELECT path FROM system.parts WHERE active'");
    const parts: { path: string }[] = JSON.parse(await shell(stand.folder, listing));
    const live = await kibibytes(
      stand,
      parts.map(({ path }) => path),
    );
    const goal = `≤ ${MOST_OVERHEAD}: ${verdict(whole <= MOST_OVERHEAD * live)}`;
    const row = [
      `${RUNS} syncs of Direct and Metrica`,
      String(whole),
      String(live),
      `${(whole / live).toFixed(2)}x`,
      goal,
    ];
    return table("Disk", ["After", "Folder, KiB", "Live data, KiB", "Ratio", "Goal"], [row]);
  } finally {
    await stand.close();
  }
}
