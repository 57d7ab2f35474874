// A user's profile can change what our statements do, so each statement names the settings that it depends on.
import { MEBIBYTE } from "#shared/rows/lines";

export type Settings = Record<string, string | number>;

const LIMITS = ["read", "result", "timeout", "group_by", "distinct", "set", "sort", "join", "transfer"];

/** With another value of one of these, a SELECT can give a wrong answer and no error. */
export const FOR_READING: Settings = {
  limit: 0,
  offset: 0,
  // Past a limit of the profile, a query must fail. In other modes it returns a part of the answer.
  ...Object.fromEntries(LIMITS.map((limit) => [`${limit}_overflow_mode`, "throw"])),
  read_overflow_mode_leaf: "throw",
  timeout_overflow_mode_leaf: "throw",
  use_query_cache: 0,
  apply_deleted_mask: 1,
  aggregate_functions_null_for_empty: 0,
  empty_result_for_aggregation_by_empty_set: 0,
  prefer_column_name_to_alias: 0,
  join_use_nulls: 0,
  join_default_strictness: "ALL",
  transform_null_in: 0,
  count_distinct_implementation: "uniqExact",
  date_time_output_format: "simple",
  output_format_json_quote_64bit_floats: 0,
};

/** With another value of one of these, a load can store wrong rows, or go on before a step is done. */
export const FOR_WRITING: Settings = {
  readonly: 0,
  data_type_default_nullable: 0,
  input_format_skip_unknown_fields: 1,
  input_format_null_as_default: 1,
  input_format_defaults_for_omitted_fields: 1,
  input_format_force_null_for_omitted_fields: 0,
  input_format_json_empty_as_default: 0,
  input_format_json_read_numbers_as_strings: 1,
  input_format_allow_errors_num: 0,
  input_format_allow_errors_ratio: 0,
  async_insert: 0,
  mutations_sync: 2,
  // One setting, under its new name and its old one.
  alter_sync: 2,
  replication_alter_partitions_sync: 2,
  lightweight_deletes_sync: 2,
  enable_lightweight_delete: 1,
  lightweight_delete_mode: "alter_update",
  // The default. A `compatibility` below 24.10 makes it 0, which refuses every MOVE PARTITION.
  max_parts_to_move: 1000,
};

/** For a cluster with replicas. Each write waits for all of them, so the next statement may go to any. */
export function forReplicas(replicas: number): Settings {
  return {
    insert_quorum: replicas,
    distributed_ddl_output_mode: "throw",
    distributed_ddl_task_timeout: 180,
  };
}

/** Makes ClickHouse write 64-bit integers and decimals as JSON strings, which JavaScript does not round. */
export const QUOTED_NUMBERS: Settings = {
  output_format_json_quote_64bit_integers: 1,
  output_format_json_quote_decimals: 1,
};

/** Without these a statement is slower, or fails before it has changed anything. */
export const PREFERRED: Settings = {
  date_time_input_format: "basic",
  // Splitting JSON for several threads adds a third to the work, and the source needs the other core.
  input_format_parallel_parsing: 0,
  max_partitions_per_insert_block: 0,
  // A statement may list a hundred long paths for each of 31 days.
  max_query_size: 16 * MEBIBYTE,
};
