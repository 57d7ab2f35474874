import { z } from "zod";
import { MINUTE, SECOND } from "#shared/days/clock";
import { ConfigError, PostponedError } from "#shared/errors";
import { parseErrorBody } from "#shared/http/answers";
import type { HttpResponse } from "#shared/http/client";
import { isPassing, passingError } from "#shared/http/passing";
import { excerpt } from "#shared/http/redaction";

const errorSchema = z.object({
  error: z.object({
    // A number from the object services, and a string from reports.
    error_code: z.coerce.number(),
    error_string: z.string().nullish(),
    error_detail: z.string().nullish(),
    request_id: z.string().optional().catch(undefined),
  }),
});

/** Direct can answer the call only later. It is sent again after `waitMs`, for as long as the run may wait. */
export class NotYetError extends Error {
  readonly reason: "building" | "queue is full" | "no points";
  readonly waitMs: number;

  constructor(reason: NotYetError["reason"], message: string, waitMs: number) {
    super(message);
    this.reason = reason;
    this.waitMs = waitMs;
  }
}

export function postponed(cause: string): PostponedError {
  return new PostponedError(`${cause} The next run asks again; "max_wait_minutes" lets a run wait longer.`);
}

/** Direct refused the parameters of a call, with error 3500, 4000 or 8000. */
export class InvalidRequestError extends ConfigError {}

/** What only the user can mend, by error code. */
function cureOf(code: number | undefined, account: string): string | undefined {
  const blocked = "Sign in to Direct to see why, or ask Yandex's support.";
  const representative = 'With the token of a representative, put the representative\'s own login in "login".';
  const cures: Record<number, string> = {
    53: 'The token is expired or revoked. Get a new one with "romi auth", and put it in "access_token". If that is refused too, the user is blocked.',
    54: `The token has no rights to ${account}, or the account is blocked or not set up yet. Use a token of its owner, agency or managing account. ${representative} If all that is right: ${blocked}`,
    58: "The token's application has no access to Direct's API. Apply for it in Direct, under Tools, API. The review takes up to 7 days.",
    513: "The login that this token belongs to does not use Direct. Create the token under the advertiser's or the agency's login.",
    3000: `API access to ${account} is closed. The token's login must accept the API agreement in Direct, under Tools, API. If it has, the account is blocked or this IP address is not allowed. ${blocked}`,
    3001: `The token may not read ${account}. Create it under a login with full access.`,
    8800: `Direct does not know ${account}, or it is no client of the token's agency. Correct "login". ${representative} For an organisation (porg-…), get a token with "romi auth" and pick the organisation on Yandex's page.`,
  };
  return code === undefined ? undefined : cures[code];
}

/** The error that an answer stands for. Any status can carry one, 200 included. */
export function errorOf(response: Pick<HttpResponse, "status" | "header">, body: string, login?: string): Error {
  const { status } = response;
  const error = parseErrorBody(body, errorSchema)?.error;
  const code = error?.error_code;
  const words = excerpt([error?.error_string, error?.error_detail].filter(Boolean).join(". "), 500);
  const id = error?.request_id ?? response.header("RequestId");
  const said = `(${error ? `Direct's error ${code}: ${words}` : `HTTP ${status}`}${id ? `; request id ${id}` : ""})`;

  const cure = cureOf(code, login ? `the login ${login}` : "this account");
  if (cure) return new ConfigError(`${cure} ${said}`);
  if (code === 152)
    return new NotYetError("no points", `Direct's API points are spent, and refill by the hour ${said}.`, 20 * MINUTE);
  if (code === 9000)
    return new NotYetError("queue is full", `Direct's queue of five reports is full ${said}.`, 30 * SECOND);
  if (code === 8000)
    return new InvalidRequestError(
      `Direct refused a call. Check "access_token", "fields", "goals", and that "use_operator_units" is set only for an agency. ${said}`,
    );
  if (code === 4000 || code === 3500)
    return new InvalidRequestError(`Direct refused these settings. Check "fields" and "goals". ${said}`);
  if (code === 56 || code === 506 || status === 429) {
    return passingError(response, `Direct gets too many calls for this account ${said}.`, 10 * SECOND);
  }
  if ([52, 1000, 1001, 1002, 8312].includes(code ?? 0) || isPassing(status)) {
    return passingError(response, `Direct is failing for now ${said}.`);
  }
  if (!error && status === 404) return new ConfigError(`Direct was not found. Check "login" and "api_url". ${said}`);
  return new Error(`Direct refused a call ${said}. If this lasts, give that to Yandex's support.`);
}
