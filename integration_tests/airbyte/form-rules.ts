import type { JsonSchema } from "#shared/protocol/messages";

const UNSUPPORTED = [
  "$ref",
  "not",
  "anyOf",
  "allOf",
  "if",
  "then",
  "else",
  "patternProperties",
  "prefixItems",
  "dependentSchemas",
  "dependentRequired",
];
const ITEM_TYPES = ["object", "string", "number", "integer"];

/** A schema and all below it, each with its path. */
function* schemasIn(schema: JsonSchema, path: string[] = []): Generator<[string[], JsonSchema]> {
  yield [path, schema];
  for (const [name, field] of Object.entries(schema.properties ?? {})) yield* schemasIn(field, [...path, name]);
  if (schema.items) yield* schemasIn(schema.items, [...path, "[]"]);
}

function repeats(values: unknown[]): boolean {
  return new Set(values).size < values.length;
}

function broken(root: JsonSchema, rules: (schema: JsonSchema, path: string[]) => Record<string, unknown>): string[] {
  return [...schemasIn(root)].flatMap(([path, schema]) =>
    Object.entries(rules(schema, path))
      .filter(([, isBroken]) => isBroken)
      .map(([rule]) => `${path.join(".") || "The root"} ${rule}`),
  );
}

/** What Airbyte's acceptance tests refuse in a form, and what would leave an analyst guessing. */
export function formFaults(form: JsonSchema): string[] {
  const groups = form.groups?.map(({ id }) => id) ?? [];
  return broken(form, (schema, path) => {
    const fields = Object.values(schema.properties ?? {});
    const name = path.at(-1) ?? "";
    const isField = path.length > 0 && name !== "[]";
    const types = [schema.type].flat().filter((type) => type !== "null");
    return {
      "uses a keyword that Airbyte lacks": UNSUPPORTED.some((keyword) => keyword in schema),
      "has variants, which these rules don't cover": schema.oneOf || schema.display_type,
      "repeats a value": repeats(schema.enum ?? []),
      "has no single type": types.length !== 1 || types[0] === undefined,
      "is an object without properties": schema.type === "object" && fields.length === 0,
      "forbids other keys": schema.additionalProperties === false,
      "has items of no supported type": schema.type === "array" && !ITEM_TYPES.includes(schema.items?.type),
      "repeats an order": repeats(fields.map(({ group, order }) => `${group} ${order}`)),
      "is in a group below the top": path.length > 1 && schema.group,
      "is in no listed group": path.length === 1 && groups.length > 0 && !groups.includes(schema.group),
      "is a secret in plain view": /(token|password|secret|key|app_id)$/.test(name) && !schema.airbyte_secret,
      "has no title": name !== "[]" && !schema.title,
      "has no help text": isField && !schema.description,
      "shows its pattern to the user": isField && schema.pattern && !schema.pattern_descriptor,
    };
  });
}

/** The same for a discovered stream. */
export function streamFaults(stream): string[] {
  const { json_schema, default_cursor_field = [], source_defined_primary_key = [] } = stream;
  const keys = source_defined_primary_key.flat();
  return broken(json_schema, (schema, path) => ({
    "uses a keyword that Airbyte lacks": ["$ref", "allOf", "not"].some((keyword) => keyword in schema),
    "forbids other keys": schema.additionalProperties === false,
    "lacks a cursor or key field":
      path.length === 0 && [...default_cursor_field, ...keys].some((field) => !schema.properties?.[field]),
    "is a key and no scalar": keys.includes(path.join(".")) && /object|array/.test(String(schema.type)),
  }));
}
