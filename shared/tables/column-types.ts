export interface ColumnType {
  clickhouse: string;
  /** How a value travels in a RECORD, as JSON Schema. */
  wire: { type: "string" | "integer" | "number" | "boolean"; format?: string; airbyte_type?: string };
  /** Of a type of whole numbers: the lowest and the highest. */
  range?: readonly [bigint, bigint];
}

const unsigned = (bits: bigint): [bigint, bigint] => [0n, 2n ** bits - 1n];
const signed = (bits: bigint): [bigint, bigint] => [-(2n ** (bits - 1n)), 2n ** (bits - 1n) - 1n];
const integer = (clickhouse: string, range: [bigint, bigint]): ColumnType => ({
  clickhouse,
  wire: { type: "integer" },
  range,
});
const string = (clickhouse: string): ColumnType => ({ clickhouse, wire: { type: "string" } });

/** The closed list of types. 64-bit ids and money travel as strings, which no JSON reader rounds. */
export const COLUMN_TYPES = {
  UInt8: integer("UInt8", unsigned(8n)),
  UInt16: integer("UInt16", unsigned(16n)),
  UInt32: integer("UInt32", unsigned(32n)),
  Int16: integer("Int16", signed(16n)),
  Int32: integer("Int32", signed(32n)),
  UInt64: { ...string("UInt64"), range: unsigned(64n) },
  Int64: { ...string("Int64"), range: signed(64n) },
  /** An id from an API whose own type is a signed 64-bit integer. */
  Id: { ...string("UInt64"), range: unsigned(63n) },
  /** Clicks, shows and the like, which stay far below 2^53. */
  Count: integer("UInt64", unsigned(53n)),
  Float64: { clickhouse: "Float64", wire: { type: "number" } },
  Money: string("Decimal(18, 6)"),
  /** Money that its API rounds to hundredths. */
  RoundMoney: string("Decimal(18, 6)"),
  /** Amounts that Metrica itself keeps as floats. */
  FloatMoney: string("Float64"),
  Bool: { clickhouse: "Bool", wire: { type: "boolean" } },
  String: string("String"),
  /** Text with few distinct values. */
  Label: string("LowCardinality(String)"),
  Date: { clickhouse: "Date", wire: { type: "string", format: "date" } },
  /** `YYYY-MM-DDThh:mm:ss` on the clock of the column's zone. */
  DateTime: {
    clickhouse: "DateTime",
    wire: { type: "string", format: "date-time", airbyte_type: "timestamp_without_timezone" },
  },
} as const satisfies Record<string, ColumnType>;

export type ColumnTypeName = keyof typeof COLUMN_TYPES;
