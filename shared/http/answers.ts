import { z } from "zod";
import { messageOf, TransientError } from "../errors.ts";
import { jsonIn } from "../text/json.ts";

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
  } catch (error) {
    // A cut answer, or the error page of a proxy.
    throw new TransientError(`${service} sent an answer that is not JSON (${messageOf(error).slice(0, 100)}).`);
  }
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const problem = z.prettifyError(result.error).replace(/\s+/g, " ").slice(0, 300);
  throw new Error(`${service} sent an answer of an unknown shape: ${problem}. If this lasts, update the connector.`);
}

/** The same for an error's body, which may be anything. */
export function parseErrorBody<T>(body: string, schema: z.ZodType<T>): T | undefined {
  return schema.safeParse(jsonIn(body)).data;
}
