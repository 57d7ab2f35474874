import { z } from "zod";
import type { JsonSchema, Spec } from "../protocol/messages.ts";

/** Turns a config schema into Airbyte's form. Fields stand in the schema's order; `.meta()` gives the rest. */
export function specOf(settings: z.ZodType): Spec {
  const connectionSpecification = z.toJSONSchema(settings, {
    io: "input",
    target: "draft-7",
    override({ zodSchema, jsonSchema }) {
      const { def } = zodSchema._zod;
      // zod leaves out the default and the examples of a value that is tidied first.
      if (def.type === "default") jsonSchema.default = def.defaultValue;
      const examples = z.globalRegistry.get(zodSchema)?.examples;
      if (Array.isArray(examples)) jsonSchema.examples = examples;
      if (jsonSchema.type !== "object") return;
      // Airbyte forbids `false` here, so a stray key is left to the connector to refuse.
      jsonSchema.additionalProperties = true;
      delete jsonSchema.default;
    },
  });
  return { protocol_version: "0.2.0", connectionSpecification: ordered(connectionSpecification) };
}

function ordered(schema: JsonSchema): JsonSchema {
  const { properties, items } = schema as { properties?: Record<string, JsonSchema>; items?: JsonSchema };
  const fields = Object.entries(properties ?? {}).map(([key, field], order) => [key, { ...ordered(field), order }]);
  return {
    ...schema,
    ...(properties && { properties: Object.fromEntries(fields) }),
    ...(items && { items: ordered(items) }),
  };
}

/** The values of a checked config that its form marks as secret. */
export function secretsOf(form: JsonSchema, value: unknown): string[] {
  if (form.airbyte_secret) return typeof value === "string" ? [value] : [];
  return Object.entries((form.properties ?? {}) as Record<string, JsonSchema>).flatMap(([key, field]) =>
    secretsOf(field, (value as Record<string, unknown> | undefined)?.[key]),
  );
}
