import pLimit from "p-limit";
import { clickhouseRomi } from "#destination/destination";
import { messageOf } from "#shared/protocol/errors";
import { BusyError, EXIT, type ExitCode } from "../exit-codes.ts";
import type { Host } from "../host.ts";
import { Ledger } from "../ledger/ledger.ts";
import type { Run } from "../ledger/records.ts";
import { type Verdict, verdictOf } from "../listener.ts";
import { chooseConnections, connectionsOf } from "../project/connections.ts";
import { openProject, type ProjectOptions } from "../project/project.ts";
import { warehouseSettingsOf, withWarehouse } from "../project/warehouse.ts";
import { mailSettingsOf, sendMail } from "../sync/mail.ts";
import { Screen } from "../terminal/screen.ts";

const CHECKS_AT_ONCE = 8;

async function unblock(ledger: Ledger, keys: string[]): Promise<void> {
  const blocked = [...(await ledger.read("run"))].filter(([key, run]) => run.blocked && keys.includes(key));
  await ledger.save("run", ...blocked.map(([key, run]): [string, Run] => [key, { ...run, blocked: false }]));
}

export async function check(host: Host, ids: string[], options: ProjectOptions): Promise<ExitCode> {
  const screen = new Screen(host.stdout, host.env);
  const project = await openProject(host, options);
  const connections = ids.length > 0 ? chooseConnections(project, ids) : connectionsOf(project);
  const [target, mail] = [warehouseSettingsOf(project), mailSettingsOf(project)];
  const runtime = { clock: host.clock, commons: new Map() };
  let exitCode: ExitCode = EXIT.ok;

  function tell(title: string, { passed, message }: Verdict): void {
    screen.tell(passed ? "good" : "bad", `${title}: ${message}`);
    if (!passed) exitCode = EXIT.failed;
  }

  const inTurn = pLimit(CHECKS_AT_ONCE);
  const checks = connections.map((one) => ({
    ...one,
    verdict: inTurn(verdictOf, one.source.connector, one.settings, runtime),
  }));
  const passed: string[] = [];
  for (const { title, key, verdict } of checks) {
    tell(title, await verdict);
    if ((await verdict).passed) passed.push(key);
  }

  if (mail) {
    await sendMail(mail).then(
      () => tell("Mail", { passed: true, message: `${mail.host} lets romi in. No mail was sent.` }),
      (error: unknown) => tell("Mail", { passed: false, message: messageOf(error) }),
    );
  }

  try {
    await withWarehouse(project, async (warehouse) => {
      tell("Warehouse", await verdictOf(clickhouseRomi, target, runtime));
      await unblock(new Ledger(warehouse), passed);
    });
  } catch (error) {
    if (error instanceof BusyError && exitCode === EXIT.ok) throw error;
    tell("Warehouse", { passed: false, message: messageOf(error) });
  }
  return exitCode;
}
