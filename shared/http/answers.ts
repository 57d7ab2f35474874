import { z } from "zod";
import { TransientError } from "../errors.ts";
import { jsonIn } from "../text/json.ts";
import { excerpt } from "./redaction.ts";

/** Reads a JSON answer by its schema. `parse` is for answers whose numbers must not be rounded. */
export function parseAnswer<T>(
  service: string,
  body: string,
  schema: z.ZodType<T>,
  parse: (body: string) => unknown = JSON.parse,
): T {
  let value: unknown;
  try {
    value = parse(body);
  } catch {
    // A cut answer, or the error page of a proxy. The parser's own message quotes a few characters from anywhere in
    // the text, which `redact` would not recognise as a part of a secret.
    throw new TransientError(`${service} sent an answer that is not JSON (${JSON.stringify(excerpt(body, 100))}).`);
  }
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const problem = excerpt(z.prettifyError(result.error).replace(/\s+/g, " "), 300);
  throw new Error(`${service} sent an answer of an unknown shape: ${problem}. If this lasts, update the connector.`);
}

/** Reads an error's body, which may be anything. Gives `undefined` if it does not fit the schema. */
export function parseErrorBody<T>(body: string, schema: z.ZodType<T>): T | undefined {
  return schema.safeParse(jsonIn(body)).data;
}
