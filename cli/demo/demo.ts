import { existsSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { identifier } from "#destination/index";
import { addDays, today, yesterday } from "#shared/days/calendar";
import { simulatedClock } from "#simulator/clock";
import { addFitter, FITTER } from "#simulator/fitter";
import { simulateYandex } from "#simulator/index";
import { SHOP } from "#simulator/shop";
import { EXIT, type ExitCode } from "../exit-codes.ts";
import type { Host } from "../host.ts";
import { connectionsOf } from "../project/connections.ts";
import { configPathOf, DEMO_CONFIG, openProject } from "../project/project.ts";
import { withWarehouse } from "../project/warehouse.ts";
import { report } from "../report/report.ts";
import { status } from "../status/status.ts";
import { sync } from "../sync/sync.ts";
import { Screen } from "../terminal/screen.ts";
import { DEMO_DATABASE, writeDemoConfig } from "./folder.ts";

const DAYS = 14;

function shellWord(text: string): string {
  return /^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

export async function demo(realHost: Host, { dir }: { dir: string }): Promise<ExitCode> {
  // Yandex takes minutes to prepare data. On this clock the waits take no time, and they never cross midnight.
  const now = realHost.clock.now();
  const clock = simulatedClock(Math.min(now, Date.parse(`${today(now)}T05:00+03:00`)));
  const host: Host = Object.create(realHost, { clock: { value: clock } });
  const screen = new Screen(host.stdout, host.env);
  const heading = (command: string): void => screen.print(`\n${screen.paint("cyan", `$ romi ${command}`)}`);
  const yandex = await simulateYandex(clock.now);
  addFitter(yandex);
  // The simulator has a deleted ad, to try the source with. Its warning would only puzzle a newcomer.
  const campaigns = [SHOP, FITTER].flatMap(({ login }) => yandex.direct.client(login).campaigns);
  for (const { ads } of campaigns.flatMap(({ groups }) => groups)) {
    for (const ad of ads) ad.deleted = false;
  }
  try {
    const startDate = addDays(yesterday(clock.now()), 1 - DAYS);
    const config = await writeDemoConfig(resolve(host.cwd, dir), yandex.url, startDate);
    const project = await openProject(host, { config });
    screen.say(
      `The data is simulated: ${SHOP.name} and ${FITTER.name} are invented, and nothing here reaches Yandex.`,
      "bold",
    );

    // The engine stays open throughout, so that it starts once.
    return await withWarehouse(project, async (warehouse) => {
      await warehouse.run(`DROP DATABASE ${identifier(DEMO_DATABASE)} SYNC`);
      heading("sync");
      const exitCode = await sync(host, [], { config, parallel: 3, brief: true });
      if (exitCode !== EXIT.ok) return exitCode;
      heading("status");
      await status(host, [], { config, months: 2 });
      heading("report");
      await report(host, { config, by: "campaign", format: "table" });
      const out = relative(host.cwd, join(dirname(config), "{client}.html"));
      const from = addDays(startDate, DAYS / 2);
      heading(`report --from ${from} --compare --out ${shellWord(out)}`);
      await report(host, { config, by: "campaign", format: "table", from, compare: true, out });

      const costs = connectionsOf(project)[0]?.key;
      const found = !existsSync(configPathOf(host, {})) && config === configPathOf(host, { config: DEMO_CONFIG });
      const command = found ? "npx romi" : `npx romi -c ${shellWord(relative(host.cwd, config))}`;
      screen.print();
      screen.say("The simulated warehouse stays. Try:", "bold");
      screen.print(
        `  ${command} report --period last-week --compare --lang ru --out ${shellWord(out.replace(/html$/, "xlsx"))}`,
      );
      screen.print(`  ${command} report --by query --no-conversions --min-cost 1000`);
      screen.print(`  ${command} query "SELECT utm_campaign, sum(cost) FROM ${costs} GROUP BY 1"`);
      screen.say("For your own data: npx romi auth, then init, sync and report.");
      return EXIT.ok;
    });
  } finally {
    await yandex.close();
  }
}
