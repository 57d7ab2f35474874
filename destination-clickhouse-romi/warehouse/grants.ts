import { identifier } from "./sql.ts";

const FOR_LOADS = "SELECT, INSERT, ALTER, CREATE TABLE, DROP TABLE, TRUNCATE";
const ASKED = /have (?:the )?grant (.+?)(?: for at least one column)? on (`(?:[^`\\]|\\.)*`|[\w*]+)(\.[\w*]+|\.`)?/is;

/**
 * The statements that cure a "Not enough privileges" error. ClickHouse asks for one right on one table, which is of no
 * use for a staging table: its name is new in each run. So these grant on the whole database, and all that a load needs.
 */
export function curingStatements(errorText: string, username: string): string | undefined {
  const [, asked, owner, table = ""] = ASKED.exec(errorText.replace(/(?<=[A-Z])\(.*?\)/g, "")) ?? [];
  if (!asked) return undefined;
  const to = `TO ${/^\w+$/.test(username) ? username : identifier(username)};`;
  // Such as "TABLE ENGINE ON MergeTree", "CLUSTER ON *.*" or "SELECT ON system.clusters".
  if (!table || owner === "*" || owner === "system") return `GRANT ${asked} ON ${owner}${table} ${to}`;
  const loads = /INSERT|ALTER|(CREATE|DROP) TABLE|TRUNCATE|CREATE DATABASE/.test(asked);
  // ClickHouse hides a database on which the user has no grant, so it may well exist.
  const create = asked === "CREATE DATABASE" ? `CREATE DATABASE IF NOT EXISTS ${owner}; ` : "";
  return `${create}GRANT ${loads ? FOR_LOADS : asked.replace(/^SHOW \w+$/, "SELECT")} ON ${owner}.* ${to}`;
}
