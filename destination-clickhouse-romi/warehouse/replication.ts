import { ConfigError } from "#shared/errors";
import { type Database, literal } from "./sql.ts";

/** A cluster that this server belongs to, as `system.clusters` has it. */
export interface Cluster {
  name: string;
  shards: number;
  hosts: number;
}

/**
 * Leaves out the sample clusters of old stock configs. Most are named "test_…". In another, all hosts are the server
 * itself: 127.0.0.1, 127.0.0.2 and so on, with one port.
 */
export const CLUSTERS_QUERY = `
  SELECT cluster AS name, toUInt32(uniqExact(shard_num)) AS shards, toUInt32(uniqExact(host_name, port)) AS hosts
  FROM system.clusters WHERE NOT startsWith(cluster, 'test_') GROUP BY cluster
  HAVING max(is_local) AND NOT (hosts > 1 AND uniqExact(port) = 1 AND min(match(host_address, '^(127[.]|::1$)')))
  ORDER BY cluster`;

/** SQL for a cluster's name, which may be given as a macro such as "{cluster}". */
export function clusterName(cluster: string): string {
  const macro = /^\{(\w+)\}$/.exec(cluster)?.[1];
  return macro ? `getMacro(${literal(macro)})` : literal(cluster);
}

interface Server {
  database: string;
  databaseEngine: string;
  /** The `cluster` setting, with a macro replaced by its value. */
  cluster: string | undefined;
  clusters: Cluster[];
}

/** Decides how tables replicate, and to how many hosts. Refuses a server on which some hosts would lack our rows. */
export function replicationOf({
  database,
  databaseEngine,
  cluster,
  clusters,
}: Server): Database & { replicas: number } {
  // ClickHouse Cloud keeps one copy of the data for all its hosts.
  if (databaseEngine === "Shared") return { database, replicated: false, replicas: 1 };
  const byItself = databaseEngine === "Replicated";
  const wanted = byItself ? database : cluster;
  if (wanted === undefined) {
    const withReplicas = clusters.find(({ shards, hosts }) => hosts > shards);
    if (!withReplicas) return { database, replicated: false, replicas: 1 };
    throw new ConfigError(
      `This server has replicas, and tables in ${database} would stay on one of them. ` +
        `Set "cluster" to "${withReplicas.name}", or use a database with the Replicated engine.`,
    );
  }
  const found = clusters.find(({ name }) => name === wanted);
  if (!found) {
    const known = clusters.map(({ name }) => name).join(", ");
    throw new ConfigError(
      `This server is not in a cluster "${wanted}". ` +
        (known ? `Set "cluster" to one of these: ${known}.` : 'It is in none, so leave "cluster" empty.'),
    );
  }
  if (found.shards > 1) {
    throw new ConfigError(
      `The cluster "${wanted}" has ${found.shards} shards, and a day must be whole on one. ` +
        'Name a cluster of one shard (in Yandex Cloud, a shard group) as "cluster", and connect to one of its hosts.',
    );
  }
  return { database, cluster: byItself ? undefined : cluster, replicated: true, replicas: found.hosts };
}
