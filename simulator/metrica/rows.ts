import { seeded } from "../random.ts";
import type { Day } from "./day.ts";
import type { Rows } from "./field-names.ts";
import { type Hit, hitsOf } from "./hit.ts";
import type { LogSource } from "./settings.ts";
import { dayText } from "./time.ts";
import { makeVisit, mayReachMidnight, type Visit } from "./visit.ts";

/** A day's hits include the end of the visits of the day before. */
export interface LoggedDay {
  day: Day;
  dayBefore: Day;
}

const gcd = (a: number, b: number): number => (b === 0 ? a : gcd(b, a % b));

/** Every number below `count` once, in an order that `shuffle` picks; in rising order for 0. */
function* indexes(count: number, shuffle: number): Generator<number> {
  const random = seeded("order", shuffle);
  const first = shuffle && random.int(0, count);
  let stride = shuffle ? random.int(1, count) : 1;
  while (count > 0 && gcd(stride, count) !== 1) stride++;
  for (let place = 0; place < count; place++) yield (first + place * stride) % count;
}

function* visitRows({ day }: LoggedDay, shuffle: number): Generator<Visit> {
  for (const index of indexes(day.visits, day.given.visits ? 0 : shuffle)) yield makeVisit(day, index);
}

function* allHits(logged: LoggedDay, shuffle: number): Generator<Hit> {
  for (const visit of visitRows(logged, shuffle)) yield* hitsOf(visit);
  const { dayBefore } = logged;
  for (let index = 0; index < dayBefore.visits; index++) {
    if (mayReachMidnight(dayBefore, index)) yield* hitsOf(makeVisit(dayBefore, index));
  }
}

function* hitRows(logged: LoggedDay, shuffle: number): Generator<Hit> {
  const { day } = logged;
  if (day.given.hits) {
    for (const index of day.given.hits.keys()) yield hitsOf(makeVisit(day, index))[0] as Hit;
    return;
  }
  // Hits wait in a small pool and leave it at random, so those of one visit are neither adjacent nor in order.
  const random = seeded("pool", shuffle);
  const pool = Array<Hit | undefined>(256).fill(undefined);
  for (const hit of allHits(logged, shuffle)) {
    if (dayText(hit.time) !== day.date) continue;
    const place = shuffle && random.int(0, pool.length - 1);
    const leaving = pool[place];
    pool[place] = hit;
    if (leaving) yield leaving;
  }
  yield* pool.filter((hit) => hit !== undefined);
}

/** With given rows, these are the generated rows that fill their missing cells, in the same order. */
export const ROWS: { [Source in LogSource]: (logged: LoggedDay, shuffle: number) => Generator<Rows[Source]> } = {
  visits: visitRows,
  hits: hitRows,
};
