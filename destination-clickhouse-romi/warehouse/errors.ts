import { ConfigError, TransientError } from "#shared/errors";
import { excerpt } from "#shared/http/redaction";
import { curingStatements } from "./grants.ts";

/** Another process holds the embedded engine's directory. */
export class WarehouseBusyError extends TransientError {}

/** In a user's query this is a mistake. In a load it means that the table has just been dropped. */
export class UnknownTableError extends Error {}

/** ClickHouse's codes for an unknown user, a wrong or missing password, a barred address, and "authentication failed". */
const LOGIN = [192, 193, 194, 195, 516];
const READONLY = 164;
const ACCESS_DENIED = 497;
const UNKNOWN_TABLE = 60;
const INCOMPATIBLE_COLUMNS = 122;
const NOT_ENOUGH_SPACE = 243;
/** Timeouts, too many queries or parts, memory, and replicas or Keeper out of reach. */
const PASSING = [159, 202, 209, 210, 225, 241, 242, 252, 285, 286, 319, 341, 517, 999];
const LONGEST_QUOTED = 600;

/** Turns an error that ClickHouse answered with into one that names the cure. */
export function refusal(code: number | undefined, text: string, username = "default"): Error {
  // A parser's error goes on to quote the data.
  const said = `ClickHouse says: ${excerpt(text.trim(), LONGEST_QUOTED).replace(/\.*$/, ".")}`;
  if (code === undefined) return new Error(said);
  if (LOGIN.includes(code)) {
    return new ConfigError(`ClickHouse does not let "${username}" in. Check "username" and "password".`);
  }
  if (code === ACCESS_DENIED) {
    const statements = curingStatements(text, username);
    const cure = statements ? `Have an administrator run: ${statements}` : said;
    return new ConfigError(`The ClickHouse user "${username}" lacks a right. ${cure}`);
  }
  if (code === READONLY) return new ConfigError(`${said} Name a user that may write and change settings.`);
  // A full disk has no code of its own when a write fails, but the text has the system's error number.
  if (code === NOT_ENOUGH_SPACE || /errno: 28\b/.test(text)) return diskFull(said);
  if (code === UNKNOWN_TABLE) return /_romi_staging_/.test(text) ? stagingGone() : new UnknownTableError(said);
  if (code === INCOMPATIBLE_COLUMNS) return new TransientError("Its columns changed during the load. Run again.");
  return PASSING.includes(code) ? new TransientError(said) : new Error(said);
}

/** The same for a text that starts with the code, as in "Code: 60. DB::Exception: …". */
export function refusalIn(text: string, username?: string): Error {
  const code = /^Code: (\d+)/.exec(text)?.[1];
  return refusal(code ? Number(code) : undefined, text, username);
}

export function diskFull(cause: string): Error {
  return new TransientError(`${cause} Free some disk space, and run again.`);
}

function stagingGone(): Error {
  return new TransientError(
    "This run's staging table is gone: another run has started on the same table. " +
      "Let one connection write each table. The next run loads these days.",
  );
}
