import { GenericContainer, Wait } from "testcontainers";
import { buildImages, CLICKHOUSE_IMAGE, CLICKHOUSE_PASSWORD, canPull } from "./images.ts";

/** Builds the images, and starts the official ClickHouse unless CLICKHOUSE_URL names a server. */
export default async function setUp(): Promise<(() => Promise<unknown>) | undefined> {
  await buildImages([]);
  if (process.env.CLICKHOUSE_URL) return undefined;
  if (!canPull) {
    console.warn(`${CLICKHOUSE_IMAGE} can't be pulled here, so the tests use the server that they start themselves.`);
    return undefined;
  }
  const server = await new GenericContainer(CLICKHOUSE_IMAGE)
    .withEnvironment({ CLICKHOUSE_PASSWORD })
    .withExposedPorts(8123)
    .withWaitStrategy(Wait.forHttp("/ping", 8123))
    .start();
  process.env.CLICKHOUSE_URL = `http://default:${CLICKHOUSE_PASSWORD}@127.0.0.1:${server.getMappedPort(8123)}`;
  return () => server.stop();
}
