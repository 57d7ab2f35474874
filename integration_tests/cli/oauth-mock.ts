import { createHash } from "node:crypto";
import { type Api, json } from "#simulator/http";

/**
 * Yandex OAuth's confirmation-code flow. The page at /authorize holds nothing but the code.
 * The user picks an organisation there, for which a link that narrows the scope must keep passport:business.
 */
export function mockOauth(clientId: string, grant: { token: string; days: number }): Api {
  const challenges = new Map<string, string | null>();
  return ({ url, method, body }) => {
    if (url.pathname === "/authorize") {
      if (url.searchParams.get("scope")?.includes("passport:business") === false) return { status: 403, body: "" };
      const code = String(1_000_000 + challenges.size);
      challenges.set(code, url.searchParams.get("code_challenge"));
      return { status: 200, body: code };
    }
    if (url.pathname !== "/token" || method !== "POST") return undefined;
    const form = new URLSearchParams(body);
    if (form.get("client_id") !== clientId) {
      return json(400, { error: "invalid_client", error_description: "Client not found" });
    }
    const proof = createHash("sha256")
      .update(form.get("code_verifier") ?? "")
      .digest("base64url");
    return form.get("grant_type") === "authorization_code" && challenges.get(form.get("code") ?? "") === proof
      ? json(200, {
          token_type: "bearer",
          access_token: grant.token,
          expires_in: grant.days * 86_400,
          refresh_token: "1:r",
        })
      : json(400, { error: "invalid_grant", error_description: "Code has expired" });
  };
}

/** The `input` of a user who opens the link that `auth` shows, and types the code. */
export function typeCode(shown: string): Promise<string> | undefined {
  const link = /http\S+\/authorize\S+/.exec(shown)?.[0];
  return link ? fetch(link).then(async (page) => ` ${await page.text()}\r\n`) : undefined;
}
