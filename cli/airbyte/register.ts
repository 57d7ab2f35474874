import { clickhouseRomi } from "#destination/index";
import { ConfigError } from "#shared/errors";
import type { JsonSchema } from "#shared/protocol/messages";
import { secretsOf } from "#shared/settings/form";
import { EXIT, type ExitCode } from "../exit-codes.ts";
import type { Host } from "../host.ts";
import { chooseConnections } from "../project/connections.ts";
import { openProject, type ProjectOptions } from "../project/project.ts";
import { warehouseSettingsOf } from "../project/warehouse.ts";
import { Screen } from "../terminal/screen.ts";
import { AirbyteApi } from "./api.ts";
import { chooseWorkspace, type Image, Workspace } from "./workspace.ts";

interface RegisterOptions extends ProjectOptions {
  url: string;
  workspace?: string | undefined;
  imagePrefix: string;
  tag: string;
  warehouseUrl?: string | undefined;
  dryRun?: boolean | undefined;
}

const FIRST_HOUR_UTC = 2;
const MOSCOW_HOURS = 3;
const STEP_MINUTES = 5;
/** Past this many, connections start from 05:00 again, so that all have started by 09:00. */
const STEPS = 48;
const DONE = { create: "Created", update: "Updated", keep: "Kept" };

function scheduleOf(position: number): { cronExpression: string; when: string } {
  const minutes = (position % STEPS) * STEP_MINUTES;
  const [hour, minute] = [FIRST_HOUR_UTC + Math.floor(minutes / 60), minutes % 60];
  const time = [hour + MOSCOW_HOURS, minute].map((part) => String(part).padStart(2, "0")).join(":");
  return { cronExpression: `0 ${minute} ${hour} * * ?`, when: `daily at ${time} MSK` };
}

export async function register(host: Host, ids: string[], options: RegisterOptions): Promise<ExitCode> {
  const screen = new Screen(host.stdout, host.env);
  const project = await openProject(host, options);
  const all = chooseConnections(project, []).sort((a, b) => a.id - b.id);
  const chosen = chooseConnections(project, ids).map(({ id }) => id);
  const warehouse = warehouseSettingsOf(project, options.warehouseUrl);
  if (warehouse.url.startsWith("file:")) {
    throw new ConfigError(
      "Airbyte can't keep an embedded warehouse: it would vanish with each job's container. " +
        `Set warehouse.url in ${project.path} to a ClickHouse server, or give --warehouse-url.`,
    );
  }
  if (/^https?:\/\/(localhost|127\.|\[::1\])/i.test(warehouse.url)) {
    screen.tell(
      "warning",
      `In Airbyte, ${warehouse.url} is the job's own container. --warehouse-url gives another address.`,
    );
  }

  const { AIRBYTE_CLIENT_ID: client_id, AIRBYTE_CLIENT_SECRET: client_secret } = project.variables;
  const forms: [JsonSchema, unknown][] = [
    [clickhouseRomi.spec().connectionSpecification, warehouse],
    ...all.map(({ source, config }): [JsonSchema, unknown] => [source.spec().connectionSpecification, config]),
  ];
  const api = new AirbyteApi(
    {
      url: options.url.replace(/\/api\/public\/v1$/, ""),
      credentials: client_id && client_secret ? { client_id, client_secret } : undefined,
      secrets: forms.flatMap(([form, values]) => secretsOf(form, values)),
    },
    host.clock,
  );
  const { dryRun = false } = options;
  const workspace = new Workspace(api, await chooseWorkspace(api, options.workspace), dryRun, (action, what) =>
    screen.tell(dryRun || action === "keep" ? "item" : "good", `${dryRun ? `Would ${action}` : DONE[action]} ${what}`),
  );
  const image = (name: string, repository: string): Image => ({
    name,
    dockerRepository: `${options.imagePrefix.replace(/\/$/, "")}/${repository}`,
    dockerImageTag: options.tag,
  });

  const target = await workspace.definition("destination", image("ClickHouse (romi)", "destination-clickhouse-romi"));
  const destinationId = await workspace.actor("destination", `romi warehouse ${warehouse.database}`, target, warehouse);
  const definitions = new Map<string, string>();
  for (const [position, { id, key, source, config, tables }] of all.entries()) {
    if (!chosen.includes(id)) continue;
    const { name } = source;
    const definitionId =
      definitions.get(name) ??
      (await workspace.definition("source", image(`Yandex ${source.title} (romi)`, `source-${name}`)));
    definitions.set(name, definitionId);
    const sourceId = await workspace.actor("source", key, definitionId, config);
    const { cronExpression, when } = scheduleOf(position);
    const streams = tables.map((table) => table.name);
    await workspace.connection({ name: key, sourceId, destinationId, streams, cronExpression }, when);
  }
  screen.say(
    dryRun ? "This was a dry run: nothing was changed." : 'Airbyte runs these now, so take "romi sync" out of cron.',
  );
  return EXIT.ok;
}
