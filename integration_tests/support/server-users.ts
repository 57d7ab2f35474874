import { readFileSync } from "node:fs";

export const SERVER_PASSWORD = "test password";

interface User {
  /** Default: the required grants of the manual, and no others. */
  grants?: string[];
  /** The settings of the user's profile. */
  profile?: Record<string, string | number>;
  /** Settings that the user may not change, or only within bounds. */
  constraints?: Record<string, string>;
}

/** The manual's GRANT statements for the user `romi`, here for every database whose name starts with "test_". */
function documentedGrants(text: string): string[] {
  return Array.from(text.matchAll(/^(GRANT .*) TO romi;$/gm), ([, grant = ""]) => grant.replace("romi.*", "test_*.*"));
}

const MANUAL = readFileSync("docs/clickhouse.md", "utf8");
const REQUIRED = documentedGrants(MANUAL.slice(0, MANUAL.indexOf("-- Optional")));
const READ = ["GRANT SELECT ON test_*.*"];

export const USERS = {
  /** Runs the statement that keeps the server alive. */
  default: { grants: ["GRANT SYSTEM LISTEN ON *.*", "GRANT SELECT ON system.numbers"] },
  admin: { grants: ["GRANT ALL ON *.*"] },
  romi: { grants: documentedGrants(MANUAL) },
  required_grants: {},
  async_deletes: {
    profile: { lightweight_deletes_sync: 0, mutations_sync: 0, alter_sync: 0, async_insert: 1 },
    constraints: { max_partitions_per_insert_block: "<min>1</min>", max_query_size: "<max>1000000</max>" },
  },
  defaults_of_23_3: { profile: { compatibility: "23.3" } },
  odd_answers: {
    profile: {
      limit: 1,
      use_query_cache: 1,
      query_cache_system_table_handling: "ignore",
      query_cache_nondeterministic_function_handling: "ignore",
      apply_deleted_mask: 0,
      aggregate_functions_null_for_empty: 1,
      empty_result_for_aggregation_by_empty_set: 1,
      prefer_column_name_to_alias: 1,
      data_type_default_nullable: 1,
      join_use_nulls: 1,
      date_time_output_format: "iso",
      output_format_json_quote_64bit_floats: 1,
      enable_lightweight_delete: 0,
    },
  },
  locked_async_deletes: {
    profile: { lightweight_deletes_sync: 0 },
    constraints: { lightweight_deletes_sync: "<const/>" },
  },
  no_alter: { grants: [...REQUIRED, "REVOKE ALTER ON test_*.*"] },
  no_grants: { grants: ["GRANT SELECT ON system.clusters"] },
  reader: { grants: READ, profile: { readonly: 1 } },
  reader_with_limit: { grants: READ, profile: { readonly: 1, limit: 1 } },
  reader_of_parts: { grants: READ, profile: { readonly: 1, read_overflow_mode: "break" } },
  reader_of_23_3: { grants: READ, profile: { readonly: 1, compatibility: "23.3" } },
} satisfies Record<string, User>;

export type UserName = keyof typeof USERS;

function elements(contents: Record<string, string | number>): string {
  return Object.entries(contents)
    .map(([name, content]) => `<${name}>${content}</${name}>`)
    .join("");
}

/** The server takes users only from a file. Each has a profile of the same name. */
export function usersXml(): string {
  const [profiles, users]: [Record<string, string>, Record<string, string>] = [{}, {}];
  for (const [name, { grants = REQUIRED, profile = {}, constraints = {} }] of Object.entries<User>(USERS)) {
    profiles[name] = elements({ ...profile, constraints: elements(constraints) });
    const queries = grants.map((query) => elements({ query })).join("");
    users[name] = elements({ password: name === "default" ? "" : SERVER_PASSWORD, profile: name, grants: queries });
  }
  return elements({ clickhouse: elements({ profiles: elements(profiles), users: elements(users) }) });
}
