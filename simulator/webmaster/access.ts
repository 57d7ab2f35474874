import { SECOND } from "#shared/days/clock";
import type { Call } from "../http.ts";
import { apiError, Refusal } from "./replies.ts";
import type { WebmasterSettings } from "./settings.ts";
import type { World } from "./world.ts";

/** Yandex's inner scopes, as its errors name them, behind each right of an OAuth application. */
const GRANTS = { hostinfo: ["ALL_SCOPES", "HOST_LIST", "EXTERNAL_LINKS"], verify: ["COMMON", "HOST_LIST"] };

export type Scope = "HOST_LIST" | "EXTERNAL_LINKS" | "COMMON";

export function checkToken(settings: WebmasterSettings, call: Call): void {
  const [, scheme, token = ""] = /^(OAuth|Bearer) (\S+)$/.exec(call.headers.authorization ?? "") ?? [];
  const wellFormed = token === settings.token || /^y\d_[\w-]+$/.test(token);
  if (!wellFormed || (scheme === "Bearer" && settings.bearerScheme === "refused")) throw new Refusal({ status: 401 });
  if (token !== settings.token || settings.tokenExpired) {
    throw apiError(403, "INVALID_OAUTH_TOKEN", "Invalid OAuth token");
  }
}

export function checkScope(settings: WebmasterSettings, scope: Scope): void {
  const granted = new Set(settings.scopes.flatMap((right) => GRANTS[right]));
  if (granted.has(scope)) return;
  const message = `Access is not allowed. Required scope: ${scope}, application scopes: [${[...granted].join(", ")}]`;
  throw apiError(403, "ACCESS_FORBIDDEN", message);
}

export function checkUser({ userId }: WebmasterSettings, asked: string): void {
  if (asked === String(userId)) return;
  throw apiError(403, "INVALID_USER_ID", "The token belongs to another user", { available_user_id: userId });
}

/** Gives a function that counts one call, or refuses it. */
export function rateLimiter({ settings, now }: World): () => void {
  let times: number[] = [];
  return () => {
    if (!settings.rateLimit) return;
    const { calls, perMs, retryAfter } = settings.rateLimit;
    times = times.filter((time) => time > now() - perMs);
    if (times.length >= calls) {
      const { reply } = apiError(429, "TOO_MANY_REQUESTS_ERROR", "Too many requests");
      const seconds = Math.ceil(((times[0] ?? now()) + perMs - now()) / SECOND);
      throw new Refusal(
        retryAfter ? { ...reply, headers: { ...reply.headers, "retry-after": String(seconds) } } : reply,
      );
    }
    times.push(now());
  };
}
