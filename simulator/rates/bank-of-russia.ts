import { DAY, HOUR } from "#shared/days/clock";
import { isDay, utcDay } from "../calendar.ts";
import type { Call, Reply } from "../http.ts";
import { CURRENCIES, isQuoted, type Market, roublesPerUnit } from "./market.ts";

const HOLIDAY = /-(12-31|01-0[1-8]|02-23|03-08|05-01|05-09|06-12|11-04)$/;

function isWorkingDay(time: number): boolean {
  return new Date(time).getUTCDay() % 6 !== 0 && !HOLIDAY.test(utcDay(time));
}

/** The date of the table in force on a day. A rate takes effect the day after the working day on which it was set. */
function tableDate(day: string): string {
  let time = Date.parse(day);
  while (!isWorkingDay(time - DAY)) time -= DAY;
  return utcDay(time);
}

/** Roubles per `nominal` units, with a decimal point. */
export function officialRate(
  market: Market,
  code: string,
  day: string,
): { value: string; nominal: number } | undefined {
  if (code === "RUB") return { value: "1", nominal: 1 };
  const nominal = CURRENCIES[code]?.nominal;
  if (!nominal || !isQuoted(market, "cbr", code)) return undefined;
  return { value: (roublesPerUnit(market, "cbr", code, tableDate(day)) * nominal).toFixed(4), nominal };
}

/** Tomorrow's table appears at about 18:00 Moscow time. */
function lastPublishedDay(market: Market): string {
  return utcDay(market.now() + 9 * HOUR);
}

function valutes(market: Market, day: string): string[] {
  return Object.entries(CURRENCIES).flatMap(([code, { id, number, name }]) => {
    const rate = officialRate(market, code, day);
    if (!rate) return [];
    const unit = Number((Number(rate.value) / rate.nominal).toPrecision(7));
    const unitText = unit < 1e-4 ? unit.toExponential().replace("e-", "E-0") : String(unit);
    return (
      `<Valute ID="${id}"><NumCode>${number}</NumCode><CharCode>${code}</CharCode><Nominal>${rate.nominal}</Nominal>` +
      `<Name>${name}</Name><Value>${rate.value.replace(".", ",")}</Value>` +
      `<VunitRate>${unitText.replace(".", ",")}</VunitRate></Valute>`
    );
  });
}

/** Windows-1251 has А to я at 0xC0 to 0xFF. */
function windows1251(text: string): Buffer {
  return Buffer.from(
    text.replace(/[А-я]/g, (letter) => String.fromCharCode(letter.charCodeAt(0) - 0x350)),
    "latin1",
  );
}

export function answerBankOfRussia(market: Market, { url, headers }: Call): Reply {
  const { cbrTrouble, cbrFutureDate, cbrContentType } = market.settings;
  if (!headers["user-agent"] || cbrTrouble === "html") {
    const body = "<!DOCTYPE html><html><head><title>DDoS-Guard</title></head><body>Checking your browser</body></html>";
    return { status: headers["user-agent"] ? 200 : 403, headers: { "content-type": "text/html" }, body };
  }
  const xml = (content: string): Reply => ({
    status: 200,
    headers: { "content-type": `${cbrContentType}; charset=windows-1251` },
    body: windows1251(`<?xml version="1.0" encoding="windows-1251"?>${content}`),
  });

  const newest = lastPublishedDay(market);
  const asked = url.searchParams.get("date_req")?.split(/[/.]/).reverse();
  const day = asked?.join("-") ?? newest;
  const future = day > newest;
  const malformed = !isDay(day) || (asked !== undefined && asked.length !== 3);
  if (malformed || cbrTrouble === "error" || (future && cbrFutureDate === "error")) {
    return xml("\n<ValCurs>\n    Error in parameters\n</ValCurs>\n");
  }
  const date = tableDate(future ? newest : day);
  const rows = cbrTrouble === "empty" || day < "1992-07-01" ? [] : valutes(market, date);
  const printed = date.split("-").reverse().join(".");
  return xml(`<ValCurs Date="${printed}" name="Foreign Currency Market">${rows.join("")}</ValCurs>`);
}
