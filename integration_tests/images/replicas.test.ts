import { afterAll, beforeAll, describe, expect, it, vi } from "vitest";
import { MINUTE } from "#shared/days/clock";
import { check } from "../airbyte/rig/commands.ts";
import { Connection } from "../airbyte/rig/connection.ts";
import {
  COSTS,
  DESTINATION,
  DIRECT,
  expectClean,
  METRICA,
  PACKAGE,
  setStage,
  VISITS,
  WEEK,
  YESTERDAY,
} from "../airbyte/stage.ts";
import { podsOf } from "./container.ts";
import { CLICKHOUSE_PASSWORD, canPull } from "./images.ts";
import { CLUSTER, type Replicas, startReplicas } from "./replicas.ts";

async function query(url, sql) {
  const headers = { "X-ClickHouse-User": "default", "X-ClickHouse-Key": CLICKHOUSE_PASSWORD };
  const answer = await fetch(`${url}/?wait_end_of_query=1`, { method: "POST", headers, body: sql });
  const text = await answer.text();
  if (!answer.ok) throw new Error(text);
  return text.trim();
}

describe.skipIf(!canPull)("two replicas behind a load balancer", () => {
  const { connectors } = podsOf(PACKAGE.version);
  let replicas: Replicas;
  const destination = (settings) => ({
    connector: connectors(DESTINATION),
    config: { url: replicas.balancerUrl, password: CLICKHOUSE_PASSWORD, ...settings },
  });

  beforeAll(async () => {
    replicas = await startReplicas();
    const create = (database) => query(replicas.urls[0], `CREATE DATABASE IF NOT EXISTS ${database}`);
    // Keeper and the queue of cluster statements come up after the HTTP port.
    await vi.waitFor(() => create(`plain ON CLUSTER ${CLUSTER}`), { timeout: 4 * MINUTE, interval: 1000 });
    await create(`by_itself ON CLUSTER ${CLUSTER} ENGINE = Replicated('/databases/by_itself', '{shard}', '{replica}')`);
  });
  afterAll(() => replicas?.stop());

  it("fail the check where tables would stay on one of them", async () => {
    const message = expect.stringContaining(`"cluster" to "${CLUSTER}"`);
    expect(await check(destination({ database: "plain" }))).toEqual({ status: "FAILED", message });
  });

  it.each([{ database: "plain", cluster: "{cluster}" }, { database: "by_itself" }])(
    "both hold every day once with %j, also after days are written again with the same or other rows",
    async (settings) => {
      const { source, yandex, trueVisits, trueCosts } = await setStage(connectors);
      expect(await check(destination(settings))).toMatchObject({ status: "SUCCEEDED" });
      const connections = [source(DIRECT), source(METRICA)].map(
        (actor) => new Connection(actor, destination(settings)),
      );
      for (const connection of connections) expectClean(await connection.sync());
      yandex.metrica.revise(YESTERDAY);
      yandex.direct.revise(source(DIRECT).config.login, YESTERDAY);
      for (const connection of connections) expectClean(await connection.sync());

      const { database } = settings;
      for (const url of replicas.urls) {
        for (const table of [COSTS, VISITS]) await query(url, `SYSTEM SYNC REPLICA ${database}.${table}`);
        const visits = await query(url, `SELECT concat(VisitID, ' ', VisitDuration) FROM ${database}.${VISITS}`);
        expect(visits.split("\n").sort()).toEqual(trueVisits());
        const sums = `SELECT toInt64(sum(cost) * 1000000) FROM ${database}.${COSTS} GROUP BY stats_day ORDER BY stats_day`;
        expect((await query(url, sums)).split("\n")).toEqual(trueCosts(WEEK).map(({ micros }) => micros));
        expect(await query(url, `SHOW TABLES FROM ${database} LIKE '%staging%'`)).toBe("");
      }
    },
  );
});
