import { XMLParser } from "fast-xml-parser";
import { z } from "zod";
import { TransientError } from "#shared/errors";
import { ONE, over, ratioOf } from "../money/money.ts";
import { failureOf, type Provider, rateTable } from "./provider.ts";

const NAME = "the Bank of Russia";

const tableSchema = z.object({
  ValCurs: z.object({
    "@_Date": z.string().regex(/^\d\d\.\d\d\.\d{4}$/),
    Valute: z.array(z.object({ CharCode: z.string(), Nominal: z.string(), Value: z.string() })),
  }),
});

const parser = new XMLParser({
  ignoreAttributes: false,
  parseTagValue: false,
  processEntities: false,
  isArray: (name) => name === "Valute",
});

export function bankOfRussia(url: string): Provider {
  return {
    name: NAME,
    identity: url,
    followsUtcDay: false,
    call: (day) => ({ url: `${url}/scripts/XML_daily.asp?date_req=${day.split("-").reverse().join("/")}` }),
    async read({ status, bytes }, day) {
      if (status !== 200) throw failureOf(NAME, status);
      const xml = new TextDecoder("windows-1251").decode(await bytes());
      if (!/<\/ValCurs>|<ValCurs[^>]*\/>/.test(xml)) throw new TransientError(`${NAME} sent no whole table of rates.`);
      // Its errors come with HTTP 200, as a table with no date.
      const table = tableSchema.safeParse(parser.parse(xml)).data?.ValCurs;
      // A Sunday, a Monday or a holiday gets the last table before it.
      if (!table || table["@_Date"].split(".").reverse().join("-") > day) return rateTable([]);
      const perRouble = table.Valute.map(({ CharCode, Nominal, Value }) => {
        const [units, roubles] = [ratioOf(Nominal), ratioOf(Value.replace(",", "."))];
        return [CharCode, units && roubles && over(units, roubles)] as const;
      });
      return rateTable([["RUB", ONE], ...perRouble]);
    },
  };
}
