import type { Day } from "#shared/days/calendar";
import { expectedDays } from "#shared/days/due";
import { type DaySet, has, setOf, subtract } from "#shared/days/ranges";
import type { Check } from "#shared/tables/markers";
import { type Figures, totalsOn } from "#shared/tables/totals";
import type { Finding } from "../journal/entries.ts";
import { type EntryContext, writeRunEnd } from "../journal/journal.ts";
import { isImported, isMiscounted, isStoredEmpty, type StoredDay, type TableDays } from "../journal/table-days.ts";
import type { Warehouse } from "../warehouse/warehouse.ts";
import { usualRatioOf } from "./compare.ts";
import { judge, notedTotals } from "./judge.ts";
import { inferFactors } from "./stored-factors.ts";
import { type DatedTable, readFilledColumns, readSums, unfilledColumns } from "./sums.ts";

interface CheckedDay {
  /** With its new finding. */
  stored: StoredDay;
  /** The finding is not the one that the journal has. */
  isNews: boolean;
  sums: Figures;
  /** The money factor that the stored rows have. */
  moneyFactor: number;
}

function isSameFinding(a: Finding | undefined, b: Finding): boolean {
  return (a?.kind ?? "agrees") === b.kind && a?.held === b.held && a?.dueOn === b.dueOn;
}

/** Compares the table's stored days among `wanted` with the journal and with Yandex's totals. It writes nothing. */
export async function checkTable(
  warehouse: Warehouse,
  tableDays: TableDays,
  check: Check,
  wanted: DaySet,
  now: number,
): Promise<CheckedDay[]> {
  const { table, dayColumn } = tableDays;
  if (!table || !dayColumn || !table.columns.some(({ name }) => name === dayColumn)) return [];
  const { measures } = check;
  const scope = subtract(wanted, tableDays.expired);
  const totalsOf = (day: Day): Figures | undefined => totalsOn(check.totals, day, measures);
  const days = Array.from(tableDays.days.values())
    .filter((stored) => has(scope, stored.day) && (stored.rows > 0 || isStoredEmpty(stored)))
    .filter((stored) => totalsOf(stored.day) || isMiscounted(stored) || stored.finding?.kind === "miscounted")
    .sort((a, b) => a.day.localeCompare(b.day));

  const dated: DatedTable = { warehouse, name: table.name, columns: table.columns, dayColumn };
  const judged = setOf(days.map(({ day }) => day));
  const sumsOf = await readSums(dated, measures, judged);
  const otherColumnsOf = await readFilledColumns(dated, unfilledColumns(dated, check.columns), judged);
  const facts = days.map((stored) => {
    const { day } = stored;
    const todaysFactor = check.money_factors.find((entry) => has(entry.days, day))?.factor ?? 1;
    return { stored, day, todaysFactor, sums: sumsOf(day), totals: totalsOf(day), repeated: stored.written?.repeated };
  });
  const unnoted = facts.filter(({ stored, todaysFactor }) => todaysFactor !== 1 && !stored.written?.money_factor);
  const inferred = inferFactors(measures, unnoted);
  const usualRatio = usualRatioOf(
    measures,
    facts.filter(({ stored }) => !isImported(stored)),
  );

  return facts.map(({ stored, day, todaysFactor, sums, totals }) => {
    const storedFactor = stored.written?.money_factor ?? inferred.get(day) ?? todaysFactor;
    const evidence = { totals, sums, storedFactor, todaysFactor, hasOtherColumns: otherColumnsOf(day).length > 0 };
    const finding: Finding = {
      ...(judge(stored, evidence, { measures, usualRatio, waitDays: check.wait_days, now }) ?? { kind: "agrees" }),
      moneyFactor: inferred.get(day),
    };
    const adopts = finding.kind === "agrees" && totals !== undefined && !notedTotals(stored) && !isImported(stored);
    const isNews = adopts || !isSameFinding(stored.finding, finding);
    // An unchanged finding keeps the totals that it was made with, since they must be older than the order that mends the day.
    const judgedDay = isNews ? { ...stored, finding, adopted: adopts ? totals : stored.adopted } : stored;
    return { stored: judgedDay, isNews, sums, moneyFactor: storedFactor };
  });
}

/** Ends a table's run in the journal, with the findings of its check if it has one. Answers with the days whose finding is new. */
export async function checkAndNote(
  warehouse: Warehouse,
  context: EntryContext,
  tableDays: TableDays,
  check: Check | undefined,
): Promise<StoredDay[]> {
  const { cursor, now } = context;
  const checked = check ? await checkTable(warehouse, tableDays, check, expectedDays(cursor), now) : [];
  const news = checked.flatMap(({ stored, isNews }) => (isNews ? stored : []));
  const findings = news.flatMap(({ day, last, finding, adopted }) =>
    finding ? { day, loadEntry: last?.entry ?? 0, finding, adopted } : [],
  );
  await writeRunEnd(warehouse, context, check?.totals !== undefined, findings);
  return news;
}
