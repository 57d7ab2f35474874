import pLimit from "p-limit";
import { clickhouseRomi } from "#destination/index";
import { messageOf } from "#shared/errors";
import { BusyError, EXIT, type ExitCode } from "../exit-codes.ts";
import type { Host } from "../host.ts";
import { type Verdict, verdictOf } from "../listener.ts";
import { type ClientOption, chooseConnections, connectionsOf } from "../project/connections.ts";
import { openProject, type ProjectOptions } from "../project/project.ts";
import { warehouseSettingsOf, withWarehouse } from "../project/warehouse.ts";
import type { RunRecord } from "../store/records.ts";
import { StateStore } from "../store/state-store.ts";
import { mailSettingsOf, sendMail } from "../sync/mail.ts";
import { Screen } from "../terminal/screen.ts";

const CHECKS_AT_ONCE = 8;

async function unblock(store: StateStore, keys: string[]): Promise<void> {
  const blocked = [...(await store.read("run"))].filter(([key, run]) => run.blocked && keys.includes(key));
  await store.save("run", ...blocked.map(([key, run]): [string, RunRecord] => [key, { ...run, blocked: false }]));
}

export async function check(host: Host, ids: string[], options: ProjectOptions & ClientOption): Promise<ExitCode> {
  const screen = new Screen(host.stdout, host.env);
  const project = await openProject(host, options);
  const connections =
    ids.length > 0 || options.client ? chooseConnections(project, ids, options) : connectionsOf(project);
  const [target, mail] = [warehouseSettingsOf(project), mailSettingsOf(project)];
  const runtime = { clock: host.clock, sharedValues: new Map() };
  let exitCode: ExitCode = EXIT.ok;

  function tell(title: string, { passed, message }: Verdict): void {
    screen.tell(passed ? "good" : "bad", `${title}: ${message}`);
    if (!passed) exitCode = EXIT.failed;
  }

  const inTurn = pLimit(CHECKS_AT_ONCE);
  const checks = connections.map((one) => ({
    ...one,
    verdict: inTurn(verdictOf, one.source, one.settings, runtime),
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
      await unblock(new StateStore(warehouse), passed);
    });
  } catch (error) {
    if (error instanceof BusyError && exitCode === EXIT.ok) throw error;
    tell("Warehouse", { passed: false, message: messageOf(error) });
  }
  return exitCode;
}
