import type { Day } from "#shared/days/calendar";
import { day, parseSettings, section } from "#shared/settings/values";

const periodSchema = section({ "--from": day().optional(), "--to": day().optional() }).refine(
  ({ "--from": from, "--to": to }) => !from || !to || from <= to,
  "has --from after --to. Swap the two dates.",
);

/** Reads --from and --to as people type dates. */
export function typedPeriod(options: { from?: string | undefined; to?: string | undefined }): (Day | undefined)[] {
  const period = parseSettings(periodSchema, { "--from": options.from, "--to": options.to }, "The period");
  return [period["--from"], period["--to"]];
}
