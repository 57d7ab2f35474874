import { ATTRIBUTIONS, DEFAULT_ATTRIBUTION, findField, withModel } from "./field-names.ts";
import { invalid, Refusal } from "./refusal.ts";
import type { Counter, Order } from "./settings.ts";
import { dayText, midnightOf, todayIn } from "./time.ts";

const MAX_FIELDS_LENGTH = 3000;

export function required(query: URLSearchParams, name: string): string {
  const value = query.get(name);
  if (!value) throw new Refusal(400, "missing_parameter", `Required parameter '${name}' is not present`);
  return value;
}

export function readDate(query: URLSearchParams, name: string): string {
  const text = required(query, name);
  const midnight = midnightOf(text);
  if (Number.isNaN(midnight) || dayText(midnight) !== text)
    throw invalid(`Wrong parameter: '${name}', value: '${text}'`);
  return text;
}

/** Where Yandex's rule is unknown (whose "today", when the length is counted), every likely one is applied. */
export function readOrder(query: URLSearchParams, counter: Counter, now: number): Order {
  const date1 = readDate(query, "date1");
  const date2 = readDate(query, "date2");
  const source = required(query, "source");
  const fields = required(query, "fields").split(",");
  const attribution = (query.get("attribution") ?? DEFAULT_ATTRIBUTION).toUpperCase();

  if (source !== "visits" && source !== "hits") throw invalid(`Wrong parameter: 'source', value: '${source}'`);
  if (!ATTRIBUTIONS.includes(attribution)) throw invalid(`Wrong parameter: 'attribution', value: '${attribution}'`);
  if (date1 > date2) throw invalid("date1 must not be after date2");
  if (date2 > `${Number(date1.slice(0, 4)) + 1}${date1.slice(4)}`) throw invalid("The period must not exceed one year");
  if (date2 >= todayIn(counter.timeZone, now) || date2 >= todayIn("Europe/Moscow", now)) {
    throw invalid("date2 must be before today");
  }
  const resolved = fields.map((name) => withModel(name, attribution));
  if (Math.max(fields.join().length, resolved.join().length) > MAX_FIELDS_LENGTH) {
    throw invalid(`fields: size must be between 0 and ${MAX_FIELDS_LENGTH}`);
  }
  for (const name of fields) {
    const field = findField(source, name, attribution);
    if (!field) throw invalid(`Unknown field in the request: ${name} for the source ${source}`);
    if (field.name === "isRobotPro" && !counter.pro) throw invalid(`Field ${name} is not available for this counter`);
  }
  return { counterId: counter.id, source, date1, date2, fields, attribution };
}
