import { startServer } from "./server.ts";

/** Starts one ClickHouse server for all test files. Each test has a database of its own there. */
export default async function setUp(): Promise<() => Promise<void>> {
  const { url, stop } = await startServer();
  process.env.ROMI_TEST_SERVER = url;
  return stop;
}
