// Yandex's confirmation-code flow with PKCE. With PKCE no client secret is needed, and the browser shows only a code.
import { createHash, randomBytes } from "node:crypto";
import { z } from "zod";
import { DAY, SECOND } from "#shared/days/clock";
import { ConfigError } from "#shared/errors";
import { parseAnswer, parseErrorBody } from "#shared/http/answers";
import { request } from "#shared/http/client";

interface Application {
  clientId: string;
  secret: string | undefined;
}

interface Authorization {
  /** Where the user allows access and gets a code. */
  link: string;
  redeem(code: string): Promise<{ token: string; days: number | undefined }>;
}

const SERVICE = "Yandex OAuth";
const tokenSchema = z.object({ access_token: z.string().regex(/^[!-~]+$/), expires_in: z.number().optional() });
const refusalSchema = z.object({ error: z.string(), error_description: z.string().optional() });

const NEW_CODE = 'A code works once, for 10 minutes, and only with its own link. Run "romi auth" again.';
const CURES: Record<string, string> = {
  invalid_client: "Copy the ClientID from the application's page again, and put its secret in YANDEX_CLIENT_SECRET.",
  unauthorized_client: "The application is blocked or awaits moderation. See its page.",
  invalid_scope: "The application's permissions have changed. Check them on its page, and start again.",
};

export function redirectAddress(oauthUrl: string): string {
  return `${oauthUrl}/verification_code`;
}

/**
 * The link names no `scope`, so the token gets every permission of the application. An organisation's login (porg-…)
 * needs passport:business among them, and a link may not name a permission that the application lacks.
 */
export function authorize(oauthUrl: string, { clientId, secret }: Application): Authorization {
  const verifier = randomBytes(32).toString("base64url");
  const query = new URLSearchParams({
    response_type: "code",
    client_id: clientId,
    // An agency's staff are often logged in as a client, and this makes Yandex ask which login is meant.
    force_confirm: "yes",
    code_challenge: createHash("sha256").update(verifier).digest("base64url"),
    code_challenge_method: "S256",
  });

  return {
    link: `${oauthUrl}/authorize?${query}`,
    redeem(code) {
      const form = { grant_type: "authorization_code", code, client_id: clientId, code_verifier: verifier };
      const headers = { "Content-Type": "application/x-www-form-urlencoded" };
      const body = new URLSearchParams({ ...form, ...(secret && { client_secret: secret }) }).toString();
      return request(
        { service: SERVICE, url: `${oauthUrl}/token`, method: "POST", headers, body },
        async (response) => {
          const answer = await response.text();
          if (response.status === 200) {
            const { access_token, expires_in } = parseAnswer(SERVICE, answer, tokenSchema);
            return { token: access_token, days: expires_in && Math.floor((expires_in * SECOND) / DAY) };
          }
          const refusal = parseErrorBody(answer, refusalSchema);
          if (!refusal) throw new Error(`${SERVICE} answered with HTTP ${response.status}. Try again in a minute.`);
          const cure = CURES[refusal.error] ?? NEW_CODE;
          throw new ConfigError(`${SERVICE} gave no token: ${refusal.error_description ?? refusal.error}. ${cure}`);
        },
      );
    },
  };
}
