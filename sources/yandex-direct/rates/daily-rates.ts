import { z } from "zod";
import { addDays, type Day, daySchema, utcDay } from "#shared/days/calendar";
import { messageOf, OutputClosedError, TransientError } from "#shared/errors";
import type { Context } from "#shared/source/source";
import type { Config } from "../config.ts";
import { ONE, over, type Ratio } from "../money/money.ts";
import { bankOfRussia } from "./bank-of-russia.ts";
import { oanda } from "./oanda.ts";
import { openExchangeRates } from "./open-exchange-rates.ts";
import type { Conversion, Provider } from "./provider.ts";
import { ProviderClient } from "./provider-client.ts";

const quoteSchema = z.object({ provider: z.string(), rate: z.string().regex(/^[1-9]\d*\/[1-9]\d*$/) });
/** By day and currency. A rate is an exact fraction. */
export const keptRatesSchema = z.record(daySchema, z.record(z.string(), quoteSchema));

type KeptRates = z.infer<typeof keptRatesSchema>;

function providersOf(settings: Config["rates"]): Provider[] {
  const { openexchangerates_app_id: appId, oanda_api_key: apiKey } = settings;
  return [
    ...(appId ? [openExchangeRates(settings.openexchangerates_url, appId)] : []),
    ...(apiKey ? [oanda(settings.oanda_url, apiKey)] : []),
    bankOfRussia(settings.cbr_url),
  ];
}

/** A connection's rates, from the first provider that has them. */
export class DailyRates {
  readonly #conversion: Conversion;
  readonly #providers: Provider[];
  readonly #context: Context;
  /** Final rates only. */
  readonly #known: KeptRates;
  readonly #logged = new Set<string>();

  constructor(conversion: Conversion, settings: Config["rates"], context: Context, kept: KeptRates = {}) {
    this.#conversion = conversion;
    this.#providers = providersOf(settings);
    this.#context = context;
    this.#known = structuredClone(kept);
  }

  /** The last day with a final rate. From 21:00 UTC a day is over in Moscow, but not for providers whose day is UTC's. */
  lastFinalDay(): Day | undefined {
    const { from, to } = this.#conversion;
    const moving =
      to.some((currency) => currency !== from) && this.#providers.some((provider) => provider.followsUtcDay);
    return moving ? this.#lastUtcDay() : undefined;
  }

  /** The rates to save in the state: those of the days that a later run reads again. */
  kept(isReadAgain: (day: Day) => boolean): KeptRates {
    return structuredClone(Object.fromEntries(Object.entries(this.#known).filter(([day]) => isReadAgain(day))));
  }

  /** The rate to each currency. Throws if one is missing. */
  async on(day: Day): Promise<Map<string, Ratio>> {
    const { from, to } = this.#conversion;
    const rates = new Map<string, Ratio>();
    for (const currency of to) {
      const [numerator, denominator] = this.#known[day]?.[currency]?.rate.split("/").map(BigInt) ?? [];
      if (currency === from) rates.set(currency, ONE);
      else if (numerator && denominator) rates.set(currency, [numerator, denominator]);
    }
    const missing = (): string[] => to.filter((currency) => !rates.has(currency));

    const causes: string[] = [];
    for (const provider of this.#providers) {
      if (missing().length === 0) break;
      if (causes.length > 0) this.#warnOnce(`${causes.at(-1)} Asking ${provider.name} instead`, day);
      try {
        for (const [currency, rate] of await this.#ask(provider, day, missing())) rates.set(currency, rate);
        causes.push(`There is no rate from ${from} to ${missing().join(", ")} at ${provider.name}.`);
      } catch (error) {
        if (error instanceof OutputClosedError) throw error;
        causes.push(messageOf(error));
      }
    }
    if (missing().length === 0) return rates;
    throw new TransientError(
      `Cost can't be converted to ${missing().join(", ")}. ${causes.join(" ")} If this lasts, add a key under "rates", or remove the currency.`,
    );
  }

  async #ask(provider: Provider, day: Day, to: string[]): Promise<[string, Ratio][]> {
    const { from } = this.#conversion;
    const final = !provider.followsUtcDay || day <= this.#lastUtcDay();
    const client = this.#context.share(
      `rates ${provider.name} ${provider.identity}`,
      () => new ProviderClient(provider),
    );
    const { table, isEarly } = await client.ask(day, { from, to }, final, this.#context);
    return to.flatMap((currency): [string, Ratio][] => {
      const [source, target] = [table.get(from), table.get(currency)];
      if (!source || !target) return [];
      const rate = over(target, source);
      if (final && !(provider.followsUtcDay && isEarly))
        this.#known[day] = { ...this.#known[day], [currency]: { provider: provider.name, rate: rate.join("/") } };
      return [[currency, rate]];
    });
  }

  #lastUtcDay(): Day {
    return addDays(utcDay(this.#context.clock.now()), -1);
  }

  #warnOnce(message: string, day: Day): void {
    if (!this.#logged.has(message))
      this.#context.log.warn(`${message}, for ${day} and any other such day.`, { lasting: true });
    this.#logged.add(message);
  }
}
