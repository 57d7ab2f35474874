import { once } from "node:events";
import { createServer, request } from "node:http";
import { pipeline } from "node:stream";
import { GenericContainer, Network, Wait } from "testcontainers";
import { CLICKHOUSE_IMAGE, CLICKHOUSE_PASSWORD } from "./images.ts";

export const CLUSTER = "pair";
const HOSTS = ["first", "second"];

const KEEPER = `<keeper_server>
  <tcp_port>9181</tcp_port><server_id>1</server_id>
  <log_storage_path>/var/lib/clickhouse/coordination/log</log_storage_path>
  <snapshot_storage_path>/var/lib/clickhouse/coordination/snapshots</snapshot_storage_path>
  <raft_configuration><server><id>1</id><hostname>localhost</hostname><port>9234</port></server></raft_configuration>
</keeper_server>`;

/** The first host also runs Keeper. */
function configOf(host: string): string {
  const login = `<port>9000</port><user>default</user><password>${CLICKHOUSE_PASSWORD}</password>`;
  const replicas = HOSTS.map((name) => `<replica><host>${name}</host>${login}</replica>`).join("");
  return `<clickhouse>
    ${host === HOSTS[0] ? KEEPER : ""}
    <zookeeper><node><host>${HOSTS[0]}</host><port>9181</port></node></zookeeper>
    <interserver_http_host>${host}</interserver_http_host>
    <macros><cluster>${CLUSTER}</cluster><shard>1</shard><replica>${host}</replica></macros>
    <remote_servers replace="true"><${CLUSTER}><shard>${replicas}</shard></${CLUSTER}></remote_servers>
  </clickhouse>`;
}

export interface Replicas {
  urls: string[];
  /** Sends each call to the other replica than the last. */
  balancerUrl: string;
  stop(): Promise<void>;
}

/** One shard of two official ClickHouse servers. */
export async function startReplicas(): Promise<Replicas> {
  const network = await new Network().start();
  // Each server looks up both hosts, so they start together.
  const servers = await Promise.all(
    HOSTS.map((host) =>
      new GenericContainer(CLICKHOUSE_IMAGE)
        .withNetwork(network)
        .withHostname(host)
        .withNetworkAliases(host)
        .withEnvironment({ CLICKHOUSE_PASSWORD })
        .withCopyContentToContainer([{ content: configOf(host), target: "/etc/clickhouse-server/config.d/pair.xml" }])
        .withExposedPorts(8123)
        .withWaitStrategy(Wait.forHttp("/ping", 8123))
        .start(),
    ),
  );
  const urls = servers.map((server) => `http://127.0.0.1:${server.getMappedPort(8123)}`);

  let calls = 0;
  const balancer = createServer((call, reply) => {
    const { method, headers, url } = call;
    const forward = request(urls[calls++ % urls.length] + url, { method, headers }, (answer) =>
      pipeline(answer, reply.writeHead(answer.statusCode, answer.headers), () => {}),
    );
    pipeline(call, forward, (error) => error && reply.destroy());
  });
  await once(balancer.listen(0, "127.0.0.1"), "listening");

  return {
    urls,
    balancerUrl: `http://127.0.0.1:${balancer.address().port}`,
    async stop() {
      balancer.close().closeAllConnections();
      await Promise.all(servers.map((server) => server.stop()));
      await network.stop();
    },
  };
}
