import pLimit from "p-limit";
import { clickhouseRomi } from "#destination/index";
import { messageOf } from "#shared/errors";
import { BusyError, EXIT, type ExitCode } from "../exit-codes.ts";
import type { Host } from "../host.ts";
import { type CheckResult, checkResultOf } from "../listener.ts";
import { channelsOf } from "../notices/channels.ts";
import { noticeOf } from "../notices/news.ts";
import { type ClientOption, chooseConnections, connectionsOf } from "../project/connections.ts";
import { openProject, type ProjectOptions } from "../project/project.ts";
import { warehouseSettingsOf, withWarehouse } from "../project/warehouse.ts";
import type { RunRecord } from "../store/records.ts";
import { StateStore } from "../store/state-store.ts";
import { Screen } from "../terminal/screen.ts";

interface CheckOptions extends ProjectOptions, ClientOption {
  /** Send a trial notice. */
  notify?: boolean | undefined;
}

const CHECKS_AT_ONCE = 8;
const TRIAL = noticeOf("a trial notice", "This is where romi will tell you when loading stops.");

async function unblock(store: StateStore, keys: string[]): Promise<void> {
  const blocked = [...(await store.read("run"))].filter(([key, run]) => run.blocked && keys.includes(key));
  await store.save("run", ...blocked.map(([key, run]): [string, RunRecord] => [key, { ...run, blocked: false }]));
}

export async function check(host: Host, ids: string[], options: CheckOptions): Promise<ExitCode> {
  const screen = new Screen(host.stdout, host.env);
  const project = await openProject(host, options);
  const connections =
    ids.length > 0 || options.client ? chooseConnections(project, ids, options) : connectionsOf(project);
  const [target, channels] = [warehouseSettingsOf(project), channelsOf(project)];
  const runtime = { clock: host.clock, sharedValues: new Map() };
  let exitCode: ExitCode = EXIT.ok;

  function tell(title: string, { passed, message }: CheckResult): void {
    screen.tell(passed ? "good" : "bad", `${title}: ${message}`);
    if (!passed) exitCode = EXIT.failed;
  }

  const inTurn = pLimit(CHECKS_AT_ONCE);
  const checks = connections.map((one) => ({
    ...one,
    result: inTurn(checkResultOf, one.source, one.settings, runtime),
  }));
  const passed: string[] = [];
  for (const { title, key, result } of checks) {
    tell(title, await result);
    if ((await result).passed) passed.push(key);
  }

  for (const { name, send, check } of channels) {
    await (options.notify ? send(TRIAL).then(() => "a trial notice was sent.") : check()).then(
      (message) => tell(name, { passed: true, message }),
      (error: unknown) => tell(name, { passed: false, message: messageOf(error) }),
    );
  }

  try {
    await withWarehouse(project, async (warehouse) => {
      tell("Warehouse", await checkResultOf(clickhouseRomi, target, runtime));
      await unblock(new StateStore(warehouse), passed);
    });
  } catch (error) {
    if (error instanceof BusyError && exitCode === EXIT.ok) throw error;
    tell("Warehouse", { passed: false, message: messageOf(error) });
  }
  return exitCode;
}
