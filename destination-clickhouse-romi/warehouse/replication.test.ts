import { expect, it } from "vitest";
import { replicationOf } from "./replication.ts";

const alone = {
  database: "romi",
  databaseEngine: "Atomic",
  cluster: undefined,
  clusters: [{ name: "default", shards: 1, hosts: 1 }],
};
const pair = (name, shards = 1) => ({ ...alone, clusters: [{ name, shards, hosts: 2 * shards }] });

it("replicates on a named cluster, by itself in a Replicated database, and not on a lone server", () => {
  expect(replicationOf({ ...pair("main"), cluster: "main" })).toMatchObject({
    cluster: "main",
    replicated: true,
    replicas: 2,
  });
  expect(replicationOf({ ...pair("romi"), cluster: "main", databaseEngine: "Replicated" })).toEqual({
    database: "romi",
    replicated: true,
    replicas: 2,
  });
  expect(replicationOf(alone)).toEqual({ database: "romi", replicated: false, replicas: 1 });
});

it("refuses a server on which some hosts would lack the rows", () => {
  expect(() => replicationOf(pair("main"))).toThrow('Set "cluster" to "main"');
  expect(() => replicationOf({ ...pair("main"), cluster: "mian" })).toThrow("one of these: main");
  expect(() => replicationOf({ ...pair("main", 2), cluster: "main" })).toThrow("has 2 shards");
});
