import type { Field, Item } from "./field.ts";
import type { MetricaSettings } from "./settings.ts";

const SPECIAL = /[\\'"\t\n\r]/;
const ESCAPES: Record<string, string> = { "\\": "\\\\", "'": "\\'", "\t": "\\t", "\n": "\\n", "\r": "\\r" };

const BARE_ARRAYS = /^(goalsCurrency|productEventType|promotion(Event)?Type)$/;
const PLAIN_ARRAYS = /^(parsedParams|purchasedProduct|offlineCall)/;

const escaped = (text: string): string => text.replace(/[\\'\t\n\r]/g, (character) => ESCAPES[character] as string);
const csvQuoted = (cell: string): string => (cell.includes('"') ? `"${cell.replaceAll('"', '""')}"` : cell);
const javaTime = (time: string): string => time.replace(" ", "T").replace(/:00$/, "");

function textCell(text: string): string {
  if (!SPECIAL.test(text)) return text;
  const cell = escaped(text);
  // Whether Yandex escapes an apostrophe here is unknown, so both forms occur.
  return csvQuoted(text.length % 2 ? cell : cell.replaceAll("\\'", "'"));
}

/** Writes a field as Yandex does: the spelling of an array depends on the field, and CSV quoting comes on top. */
export function cellWriter<Row>(field: Field<Row>, quotes: MetricaSettings["arrayQuotes"]): (row: Row) => string {
  const { name, type, value } = field;
  if (!field.isArray)
    return type === "String" ? (row) => textCell(value(row) as string) : (row) => `${value(row) ?? ""}`;
  if ((type !== "String" && type !== "DateTime") || BARE_ARRAYS.test(name)) {
    return (row) => `[${(value(row) as Item[]).join()}]`;
  }
  const isPlain = quotes === "by-field" ? PLAIN_ARRAYS.test(name) : quotes === "plain";
  const quote = isPlain ? "'" : "\\'";
  const textItem = (text: string): string => (isPlain ? escaped(text) : escaped(escaped(text)));
  const item = type === "String" ? textItem : name === "goalsDateTime" ? String : javaTime;
  return (row) => {
    const items = value(row) as string[];
    return items.length === 0 ? "[]" : csvQuoted(`[${items.map((text) => quote + item(text) + quote).join()}]`);
  };
}
