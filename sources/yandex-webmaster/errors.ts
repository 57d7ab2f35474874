import type { Day } from "#shared/days/calendar";
import { ConfigError, PostponedError } from "#shared/errors";
import { parseErrorBody } from "#shared/http/answers";
import type { HttpResponse } from "#shared/http/client";
import { isPassing, passingError } from "#shared/http/passing";
import { excerpt } from "#shared/http/redaction";
import { errorSchema } from "./answers.ts";
import { SCOPES } from "./config.ts";
import { unverifiedSite } from "./site.ts";

export class MissingScopeError extends ConfigError {}

/** Access is fine, but Yandex has not loaded or indexed the site yet. */
export class NoDataError extends PostponedError {}

/** Webmaster understood a call and said no. */
export class RefusalError extends Error {
  constructor(
    message: string,
    readonly status: number,
    readonly code: string | undefined,
    readonly unavailableDays: Day[],
  ) {
    super(message);
  }
}

/** Goes by the code first: 403 and 404 each stand for several things. `what` names the call, `site` its site. */
export async function errorOf(response: HttpResponse, what: string, site = "the site"): Promise<Error> {
  const { status } = response;
  const body = parseErrorBody(await response.text(), errorSchema);
  const code = body?.error_code ?? body?.code ?? undefined;
  const said = [`HTTP ${status}`, code, excerpt(body?.error_message ?? body?.message ?? "", 300)]
    .filter(Boolean)
    .join(", ");

  switch (code) {
    case "ACCESS_FORBIDDEN":
      return new MissingScopeError(
        `The token lacks a scope that Webmaster needs. Give its app both ${SCOPES.join(" and ")}, then get a new token.`,
      );
    case "HOST_NOT_FOUND":
      return new ConfigError(`The site ${site} is no longer in this Webmaster account. Add it there again.`);
    case "HOST_NOT_VERIFIED":
      return unverifiedSite(site);
    case "HOST_NOT_LOADED":
    case "HOST_NOT_INDEXED":
      return new NoDataError(`Webmaster has no data yet for ${what} of ${site} (${code}). The next run asks again.`);
    case "QUOTA_EXCEEDED":
      return new PostponedError(`Webmaster's daily quota for ${what} is spent. The next run goes on.`);
  }
  if (code === "INVALID_OAUTH_TOKEN" || status === 401) {
    return new ConfigError(
      'Webmaster does not accept the token: it has expired (they last six months), was revoked or is mistyped. Get a new one with "romi auth".',
    );
  }
  if (isPassing(status)) return passingError(response, `Webmaster failed to answer the call for ${what} (${said}).`);
  return new RefusalError(
    `Webmaster refused the call for ${what} (${said}).`,
    status,
    code,
    body?.unavailable_dates ?? [],
  );
}
