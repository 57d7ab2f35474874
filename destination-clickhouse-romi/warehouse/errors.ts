import { ConfigError, TransientError } from "#shared/errors";

/** Another process holds the embedded engine's directory. */
export class WarehouseBusyError extends TransientError {}

/** A mistake in a user's query, but in a load a sign that the table has just been dropped. */
export class UnknownTableError extends Error {}

/** ClickHouse's codes for an unknown user, a wrong or missing password, a barred address, and all of them at once. */
const LOGIN = [192, 193, 194, 195, 516];
const READONLY = 164;
const ACCESS_DENIED = 497;
const UNKNOWN_TABLE = 60;
const NOT_ENOUGH_SPACE = 243;
/** Timeouts, too many queries or parts, memory, and replicas or Keeper out of reach. */
const PASSING = [159, 202, 209, 210, 225, 241, 242, 252, 285, 286, 319, 341, 517, 999];
const LONGEST_QUOTED = 600;

/** Turns an error that ClickHouse answered with into one that names the cure. */
export function refusal(code: number | undefined, text: string, username?: string): Error {
  // A parser's error goes on to quote the data.
  const said = `ClickHouse says: ${text.trim().slice(0, LONGEST_QUOTED).replace(/\.*$/, ".")}`;
  if (code === undefined) return new Error(said);
  if (LOGIN.includes(code)) {
    return new ConfigError(`ClickHouse does not let "${username}" in. Check "username" and "password".`);
  }
  if (code === ACCESS_DENIED) {
    const grant = /have (?:the )?grant (.+?)(?:\. |\.?$)/s.exec(text)?.[1];
    const cure = grant ? `Have an administrator run: GRANT ${grant} TO ${username}` : said;
    return new ConfigError(`The ClickHouse user "${username}" lacks a right. ${cure}`);
  }
  if (code === READONLY) return new ConfigError(`${said} Name a user that may write and change settings.`);
  // A write that finds the disk full has the code of whatever was being written.
  if (code === NOT_ENOUGH_SPACE || /errno: 28\b/.test(text)) return diskFull(said);
  if (code === UNKNOWN_TABLE) return /_romi_staging_/.test(text) ? stagingGone() : new UnknownTableError(said);
  return PASSING.includes(code) ? new TransientError(said) : new Error(said);
}

export function diskFull(cause: string): Error {
  return new TransientError(`${cause} Free some disk space, and run again.`);
}

export function stagingGone(): Error {
  return new TransientError(
    "This run's staging table is gone: another run has started on the same table. " +
      "Let one connection write each table. The next run loads these days.",
  );
}
