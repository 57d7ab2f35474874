// `romi auth` keeps a token's last day beside it in .env: YANDEX_TOKEN_EXPIRES=2027-07-03.1f2e3d4c.
// The ending is a checksum of the token, so that the date is ignored once another token is pasted in.
import { createHash } from "node:crypto";
import type { Day } from "#shared/days/calendar";
import type { Variables } from "./env-file.ts";

const checksum = (token: string): string => createHash("sha256").update(token).digest("hex").slice(0, 8);

export function expiryVariable(name: string, token: string, day: Day): [name: string, value: string] {
  return [`${name}_EXPIRES`, `${day}.${checksum(token)}`];
}

/** The variables that hold one of these tokens and whose expiry is known. */
export function expiriesOf(variables: Variables, tokens: string[]): { name: string; day: Day }[] {
  return Object.entries(variables).flatMap(([name, token = ""]) => {
    const [day = "", sum] = variables[`${name}_EXPIRES`]?.split(".") ?? [];
    return tokens.includes(token) && sum === checksum(token) ? [{ name, day }] : [];
  });
}
