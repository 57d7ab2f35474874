import { z } from "zod";
import { ConfigError, PostponedError } from "#shared/errors";
import { parseErrorBody } from "#shared/http/answers";
import type { HttpResponse } from "#shared/http/client";
import { isPassing, passingError } from "#shared/http/passing";
import { excerpt } from "#shared/http/redaction";

export const SCOPE = "metrika:read";

const errorSchema = z.object({
  message: z.string().optional(),
  errors: z.array(z.object({ error_type: z.string().optional(), message: z.string().optional() })).optional(),
});

/** Metrica understood the call and refused it, for a reason that we have no cure for. */
export class RefusalError extends Error {
  /** Metrica's `error_type`, such as "too_much_rows". */
  readonly type: string;

  constructor(message: string, type: string) {
    super(message);
    this.type = type;
  }
}

/** The token is valid, but may not read what was asked for. */
export class AccessDeniedError extends ConfigError {}

/** The error that an answer stands for. `subject` names what was asked about, such as "Counter 7". */
export async function errorOf(response: HttpResponse, subject: string): Promise<Error> {
  const { status } = response;
  const answer = parseErrorBody(await response.text(), errorSchema);
  const type = answer?.errors?.[0]?.error_type ?? "";
  const reason = excerpt(answer?.message ?? answer?.errors?.[0]?.message ?? "", 300);
  const said = `Metrica answered HTTP ${status}${reason ? `: ${reason}` : ""}.`;
  if (/^quota_requests_by_(uid|counter)/.test(type)) {
    return new PostponedError(`Metrica's daily limit of calls is spent. A run after 03:00 Moscow time goes on.`);
  }
  if (isPassing(status)) return passingError(response, said);
  if (status === 401 || type === "invalid_token") {
    return new ConfigError(`Metrica does not accept the token. Create a new one with ${SCOPE}.`);
  }
  if (status === 403) {
    return new AccessDeniedError(
      `${subject} is not open to this token. Have the owner grant your login read access, and check that the token has ${SCOPE}.`,
    );
  }
  if (/unknown field/i.test(reason)) return new ConfigError(`${said} Remove that field from the settings.`);
  return new RefusalError(said, type);
}
