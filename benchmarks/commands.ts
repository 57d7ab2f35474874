import { spawnSync } from "node:child_process";
import { settings } from "#sources/yandex-metrica-logs/config";
import { COUNTER, fieldOf } from "#sources/yandex-metrica-logs/fields/fields";
import { tableOf } from "#sources/yandex-metrica-logs/tables";
import { SERVER_PASSWORD } from "../integration_tests/support/server-users.ts";
import { version } from "../package.json";
import { meter, quoted, type Role } from "./measure.ts";
import { type Connection, NEWEST_DAY, node, type Stand } from "./stand.ts";

export const DESTINATION = "destination-clickhouse-romi";
export const WAREHOUSE = "warehouse";
export const EMBEDDED = `file:${WAREHOUSE}`;
const CONTAINER_ENGINE = process.env.ROMI_CONTAINER_ENGINE ?? "docker";

/** Gives the command that starts a connector. */
type Starter = (name: string, role: Role) => string;

export const measured = (role: Role, command: string): string => `${meter(role).join(" ")} ${command}`;
export const executable: Starter = (name, role) => measured(role, node(`dist/${name}.js`));

export const image: Starter = (name, role) =>
  `${quoted(CONTAINER_ENGINE)} run --rm --interactive --network host --log-driver none ` +
  `--volume "$PWD:/stand" --workdir /stand --env ${meter(role).join(" --env ")} romi/${name}:${version}`;

export function hasImages(): boolean {
  return spawnSync(CONTAINER_ENGINE, ["image", "inspect", `romi/${DESTINATION}:${version}`]).status === 0;
}

export function read(stand: Stand, { source, ...config }: Connection, start = executable): string {
  return `${start(`source-${source}`, "source")} read --config ${stand.file(`${config.connection_id}.json`, config)}`;
}

export const warehouseAt = (url: string): object => ({ url, username: "admin", password: SERVER_PASSWORD });

/** Each connection in turn, from its source into the destination. */
export function load(stand: Stand, url: string, start = executable, between: string[] = []): string {
  const destination = start(DESTINATION, url === EMBEDDED ? "engine" : "destination");
  const write = `${destination} write --config ${stand.file("destination.json", warehouseAt(url))}`;
  return stand.connections.map((one) => [read(stand, one, start), ...between, write].join(" | ")).join(" && ");
}

export function romi(stand: Stand, words: string, { connections = stand.connections, url = EMBEDDED } = {}): string {
  stand.file("romi.yaml", { warehouse: warehouseAt(url), connections });
  return `${executable("romi", url === EMBEDDED ? "engine" : "romi")} ${words}`;
}

export const baseline = (source: string): string => measured("baseline", node(`benchmarks/baseline/${source}.js`));

export function baselineRead(stand: Stand, { source, ...config }: Connection): string {
  const columns =
    source === "yandex-metrica-logs"
      ? tableOf(settings.parse(config), "visits").layout.columns.filter(({ name }) => name !== COUNTER)
      : [];
  // The kit's heartbeat would add records of its own while the simulator renders a file.
  const own = {
    ...config,
    source_heartbeat_interval_ms: 0,
    end_date: NEWEST_DAY,
    columns: columns.map(({ name }) => fieldOf("visits", name)),
  };
  const catalog = { streams: [{ stream: { name: "rows" }, sync_mode: "full_refresh" }] };
  const files = `--config ${stand.file("baseline.json", own)} --catalog ${stand.file("catalog.json", catalog)}`;
  return `${baseline(source)} read ${files}`;
}
