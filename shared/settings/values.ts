// Building blocks of a config schema. Each takes its value as people type it, and gives it in one clean form.
import { closest } from "fastest-levenshtein";
import { z } from "zod";
import { type Day, typedDay } from "../days/calendar.ts";
import { ConfigError } from "../errors.ts";
import { excerpt } from "../http/redaction.ts";

/** A name without what people vary in it: letter case, spaces, `_` and `-`. */
export const bare = (name: string): string => name.toLowerCase().replace(/[\s_-]/g, "");

export function nearest(typed: string, known: readonly string[]): string {
  const bareNames = known.map(bare);
  return known[bareNames.indexOf(closest(bare(typed.slice(0, 200)), bareNames))] ?? "";
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Lets a value be tidied as text first. YAML and JSON make numbers of some texts, such as a login of digits. */
function tidied<T>(tidy: (text: string) => unknown, schema: z.ZodType<T>): z.ZodType<T> {
  const isText = (value: unknown): boolean =>
    typeof value === "string" || (typeof value === "number" && Math.abs(value) <= Number.MAX_SAFE_INTEGER);
  return z.preprocess((value) => (isText(value) ? tidy(String(value).trim()) : value), schema);
}

/** An object of settings. Keys match in any letter case, an empty value counts as not given, a stray key is an error. */
export function section<Shape extends z.ZodRawShape>(shape: Shape): z.ZodType<z.infer<z.ZodObject<Shape>>> {
  const keys = Object.keys(shape);
  const strict = z.strictObject(shape, {
    error: (issue) =>
      issue.code === "unrecognized_keys"
        ? issue.keys.map((key) => `has no key "${key}". Did you mean "${nearest(key, keys)}"?`).join(" It ")
        : `must be a group of settings (${keys.join(", ")}).`,
  });
  return z.preprocess((value, context) => {
    if (!isObject(value)) return value;
    const entries = Object.entries(value)
      .filter(([, item]) => item !== null && item !== undefined && item !== "")
      .map(([typed, item]) => [keys.find((key) => bare(key) === bare(typed)) ?? typed, item] as const);
    const twice = keys.find((key) => entries.filter(([name]) => name === key).length > 1);
    if (twice) context.addIssue({ code: "custom", path: [twice], message: "is given twice. Keep one." });
    return Object.fromEntries(entries);
  }, strict);
}

export function text(maxLength = 1000): z.ZodType<string> {
  const cure = `must be text of 1 to ${maxLength} characters. Put it in quotes.`;
  return tidied(String, z.string(cure).min(1, cure).max(maxLength, cure));
}

/** A token or key. It goes into a header, and people paste it with the header's scheme in front. */
export function token(): z.ZodType<string> {
  const cure = "must be one word of Latin letters, digits and signs. Copy it again.";
  const schema = z.string(cure).refine((value) => /^[!-~]+$/.test(value), cure);
  return tidied((value) => value.replace(/^(OAuth|Bearer)\s+/i, ""), schema).meta({ airbyte_secret: true });
}

function asNumber(typed: string): unknown {
  return /^[+-]?\d+([.,]\d{1,2})?$/.test(typed) ? Number(typed.replace(",", ".")) : typed;
}

export function integer(min: number, max: number): z.ZodType<number> {
  const cure = `must be a whole number from ${min} to ${max}.`;
  return tidied(asNumber, z.int(cure).min(min, cure).max(max, cure));
}

export function percent(): z.ZodType<number> {
  const cure = "must be a percentage from 0 to 100 with at most two decimals, such as 22.";
  const inHundredths = (value: number): boolean => Number(value.toFixed(2)) === value;
  return tidied(
    (value) => asNumber(value.replace(/\s*%$/, "")),
    z.number(cure).min(0, cure).max(100, cure).refine(inHundredths, cure),
  );
}

/** An id that may be too long for a number. */
export function digits(): z.ZodType<string> {
  const cure = "must be an id made of digits. Put a long one in quotes.";
  return tidied(String, z.string(cure).regex(/^[1-9][0-9]{0,19}$/, cure)).meta({ pattern_descriptor: "digits only" });
}

export function flag(): z.ZodType<boolean> {
  return tidied((value) => z.stringbool().safeParse(value).data ?? value, z.boolean("must be true or false."));
}

export function day(): z.ZodType<Day> {
  const cure = "must be a real date from 2000 on, written as 2026-12-31 or 31.12.2026.";
  const schema = z.string(cure).refine((value) => typedDay(value) === value && value >= "2000", cure);
  return tidied((value) => typedDay(value) ?? value, schema).meta({ format: "date" });
}

/** One of some names, in any letter case. `alias` maps other spellings to them. */
export function choice<const Name extends string>(
  names: readonly Name[],
  alias: (typed: string) => string | undefined = () => undefined,
): z.ZodType<Name> {
  const all = names.length <= 12 ? ` The values are ${names.join(", ")}.` : "";
  const schema = z.enum(names, {
    error: ({ input }) =>
      // A group that is indented wrongly ends up here, and may hold a secret.
      typeof input === "object"
        ? `must be one word, not a group or a list.${all}`
        : `can't be ${JSON.stringify(excerpt(String(input), 100))}. Did you mean "${nearest(String(input), names)}"?${all}`,
  });
  return tidied((typed) => names.find((name) => bare(name) === bare(typed)) ?? alias(typed) ?? typed, schema);
}

/** A list, also typed as one value or as "a, b". Repeats count once. */
export function list<Item>(item: z.ZodType<Item>, maxLength: number): z.ZodType<Item[]> {
  const schema = z
    .array(item, "must be a list.")
    .max(maxLength, `takes at most ${maxLength} entries.`)
    .overwrite((items) => [...new Set(items)]);
  return tidied((value) => value.split(/\s*[,;]\s*/).filter(Boolean), schema);
}

/** With no login, query or fragment. */
export function isHttpAddress(value: string): boolean {
  return /^https?:\/\/[^@?#\s]+$/i.test(value) && URL.canParse(value);
}

/** A server's scheme and host, without a closing slash. */
export function address(): z.ZodType<string> {
  const cure = "must be an address like https://example.com, with no login or query in it.";
  return tidied((value) => value.replace(/\/+$/, ""), z.string(cure).refine(isHttpAddress, cure));
}

const ISSUES_NAMED = 10;

/** Checks a config. The error names each wrong key and its cure; `name` says where the config stands. */
export function parseSettings<T>(schema: z.ZodType<T>, value: unknown, name = "The config"): T {
  const result = schema.safeParse(value, { reportInput: true });
  if (result.success) return result.data;
  const problems = result.error.issues.slice(0, ISSUES_NAMED).map(({ code, path, input, message }) => {
    if (path.length === 0) return `It ${message}`;
    const missing = code !== "custom" && input === undefined;
    return `${z.core.toDotPath(path)} ${missing ? "is missing. Add it." : message}`;
  });
  throw new ConfigError(`${name} is not right. ${problems.join(" ")}`);
}
