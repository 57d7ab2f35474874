import { z } from "zod";
import { ConfigError, PostponedError, TransientError } from "#shared/errors";
import { parseErrorBody } from "#shared/http/answers";
import { SCOPES } from "./config.ts";

const errorSchema = z.object({
  message: z.string().optional(),
  errors: z.array(z.object({ error_type: z.string().optional(), message: z.string().optional() })).optional(),
});

/** Metrica understood the call and said no, for a reason that has no known code. */
export class RefusalError extends Error {}

/** The error that an answer stands for. `subject` names what was asked about, such as "Counter 7". */
export function errorOf(status: number, body: string, subject: string): Error {
  const answer = parseErrorBody(body, errorSchema);
  const type = answer?.errors?.[0]?.error_type ?? "";
  const reason = (answer?.message ?? answer?.errors?.[0]?.message)?.slice(0, 300);
  const said = `Metrica answered HTTP ${status}${reason ? `: ${reason}` : ""}.`;
  if (/^quota_requests_by_(uid|counter)/.test(type)) {
    return new PostponedError(`Metrica's daily limit of calls is spent. A run after 03:00 Moscow time goes on.`);
  }
  if (status >= 500 || [408, 420, 429].includes(status)) return new TransientError(said);
  if (status === 401 || type === "invalid_token") {
    return new ConfigError(`Metrica does not accept the token. Create a new one with ${SCOPES.join(" and ")}.`);
  }
  if (status === 403) {
    return new ConfigError(
      `${subject} is not open to this token. Have the owner grant your login read access, and check that the token has ${SCOPES.join(" and ")}.`,
    );
  }
  if (/unknown field/i.test(reason ?? "")) return new ConfigError(`${said} Remove that field from the settings.`);
  return new RefusalError(said);
}
