/** An exact positive number: a rate of exchange, or what VAT makes of an amount. */
export type Ratio = readonly [numerator: bigint, denominator: bigint];

export const ONE: Ratio = [1n, 1n];

/** Reads a number such as `75.5273` or `5.4e-05`. Zero, and what is no such number, give `undefined`. */
export function ratioOf(decimal: string): Ratio | undefined {
  const [, whole = "0", fraction = "", exponent = "0"] =
    /^(\d{1,30})(?:\.(\d{1,30}))?(?:e([+-]?\d\d?))?$/i.exec(decimal) ?? [];
  const digits = BigInt(whole + fraction);
  const power = BigInt(exponent) - BigInt(fraction.length);
  if (digits === 0n) return undefined;
  return power < 0n ? [digits, 10n ** -power] : [digits * 10n ** power, 1n];
}

export function times(a: Ratio, b: Ratio): Ratio {
  const [numerator, denominator] = [a[0] * b[0], a[1] * b[1]];
  let [divisor, rest] = [numerator, denominator];
  while (rest > 0n) [divisor, rest] = [rest, divisor % rest];
  return [numerator / divisor, denominator / divisor];
}

export function over(a: Ratio, b: Ratio): Ratio {
  return times(a, [b[1], b[0]]);
}

/** The product in millionths. This is the only place that rounds: half away from zero. */
export function scaled(micros: bigint, ratio: Ratio): bigint {
  if (micros < 0n) return -scaled(-micros, ratio);
  const denominator = ratio[1];
  return (micros * ratio[0] + denominator / 2n) / denominator;
}
