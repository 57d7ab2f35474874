import { addDays } from "../calendar.ts";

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
