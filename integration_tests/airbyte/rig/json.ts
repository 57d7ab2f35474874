// What Jackson and Postgres do to JSON on its way through the platform.
import { isLosslessNumber, LosslessNumber, parse, splitNumber, stringify } from "lossless-json";
import { seeded } from "#simulator/random";

export { parse as parseExactly };

type Order = (keys: string[]) => string[];

function rebuilt(value: unknown, order: Order, number: (text: string) => unknown): unknown {
  if (isLosslessNumber(value)) return number(value.value);
  if (Array.isArray(value)) return value.map((item) => rebuilt(item, order, number));
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(order(Object.keys(value)).map((key) => [key, rebuilt(value[key], order, number)]));
}

/** Exact, with no exponent and no trailing zeros. */
function plainDecimal(text: string): LosslessNumber {
  const { sign, digits, exponent } = splitNumber(text);
  const padded = exponent < 0 ? "0".repeat(-exponent) + digits : digits.padEnd(exponent + 1, "0");
  const point = Math.max(exponent, 0) + 1;
  return new LosslessNumber(sign + padded.slice(0, point) + (padded.length > point ? `.${padded.slice(point)}` : ""));
}

/** As Java prints a double: 3.0, or 1.2E7. */
export function javaDouble(count: number): string {
  if (count < 1e7) return count.toFixed(1);
  return count
    .toExponential()
    .replace(/^(\d)e/, "$1.0e")
    .replace("e+", "E");
}

/** Writes messages again, each with its keys in another order. The protocol promises none. */
export function shufflingWriter(): (message: unknown) => string {
  const random = seeded(1, "keys");
  const shuffled: Order = (keys) =>
    keys
      .map((key) => [random.next(), key] as const)
      .sort(([a], [b]) => a - b)
      .map(([, key]) => key);
  return (message) => {
    const copy = rebuilt(message, shuffled, plainDecimal);
    const stats = copy.state?.sourceStats;
    if (stats) stats.recordCount = new LosslessNumber(javaDouble(Number(stats.recordCount)));
    return stringify(copy);
  };
}

/** The text that comes back from a `jsonb` column: shorter keys first, and fractions through a double. */
export function throughJsonb(value: unknown): string {
  const shorterFirst: Order = (keys) =>
    keys.sort((a, b) => Buffer.byteLength(a) - Buffer.byteLength(b) || Buffer.compare(Buffer.from(a), Buffer.from(b)));
  const number = (digits: string): unknown => (/^-?\d+$/.test(digits) ? new LosslessNumber(digits) : Number(digits));
  const text = stringify(rebuilt(value, shorterFirst, number));
  if (/(?<!\\)(\\\\)*\\u0000/.test(text)) throw new Error("jsonb refuses \\u0000.");
  return text;
}
