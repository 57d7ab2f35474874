function quoted(text: string, quote: string): string {
  const escaped = text
    .replace(/[\\'`]/g, "\\$&")
    .replaceAll("\n", "\\n")
    .replaceAll("\0", "\\0");
  return quote + escaped + quote;
}

export function identifier(name: string): string {
  return quoted(name, "`");
}

export function literal(text: string): string {
  return quoted(text, "'");
}

export function identifiers(names: readonly string[]): string {
  return names.map(identifier).join(", ");
}

export function literals(texts: readonly string[]): string {
  return texts.map(literal).join(", ");
}

/** A database, and how its tables reach all replicas. */
export interface Database {
  database: string;
  /** Set where statements need ON CLUSTER, which a Replicated database does without. */
  cluster?: string | undefined;
  replicated: boolean;
}

export function qualified({ database }: Database, table: string): string {
  return `${identifier(database)}.${identifier(table)}`;
}

export function onCluster(cluster: string | undefined): string {
  return cluster === undefined ? "" : ` ON CLUSTER ${literal(cluster)}`;
}

/** A table as CREATE and DROP name it. An ALTER or an INSERT replicates by itself. */
export function everywhere(database: Database, table: string): string {
  return qualified(database, table) + onCluster(database.cluster);
}

/** Such as "MergeTree" or "ReplacingMergeTree(version)", replicated where the database is. */
export function engineIn({ replicated }: Database, engine: string): string {
  return replicated ? `Replicated${engine}` : engine;
}
