import { DAY, HOUR } from "#shared/days/clock";

export function moscowDay(time: number): string {
  return new Date(time + 3 * HOUR).toISOString().slice(0, 10);
}

export function addDays(day: string, count: number): string {
  return new Date(Date.parse(day) + count * DAY).toISOString().slice(0, 10);
}

export function daysBetween(from: string, to: string): string[] {
  const length = Math.max(0, (Date.parse(to) - Date.parse(from)) / DAY + 1);
  return Array.from({ length }, (_, index) => addDays(from, index));
}

export function mondayOf(day: string): string {
  return addDays(day, -((new Date(day).getUTCDay() + 6) % 7));
}

/** Statistics go back three years before the current month. */
export function historyStart(today: string): string {
  return `${Number(today.slice(0, 4)) - 3}${today.slice(4, 8)}01`;
}

const VAT_PERCENT: Record<string, [until2026: number, since2026: number]> = {
  RUB: [20, 22],
  KZT: [12, 16],
  BYN: [20, 20],
  UZS: [12, 12],
};

export function vatPercent(currency: string, day: string): number {
  return VAT_PERCENT[currency]?.[day < "2026-01-01" ? 0 : 1] ?? 0;
}
