import { expect, it } from "vitest";
import { holds } from "./type-fit.ts";

it.each([
  [{ type: "UInt64" }, ["UInt64", "Int128", "Nullable(String)"], ["Int64", "Float64", "UInt32", "Array(UInt64)"]],
  [{ type: "Int32" }, ["Int32", "Int64", "Float64"], ["UInt64", "Int16", "Float32"]],
  [{ type: "Id" }, ["UInt64", "Int64", "Decimal(19, 0)"], ["UInt32", "Float64", "Decimal(20, 2)"]],
  [{ type: "Count" }, ["Int32", "UInt64", "Decimal(18, 2)"], ["UInt16", "Decimal(9, 0)"]],
  [{ type: "Money" }, ["Decimal(38, 9)", "Float64"], ["Decimal(18, 2)", "Decimal(9, 6)", "Float32", "Int64"]],
  [{ type: "RoundMoney" }, ["Decimal(18, 2)", "Decimal(12, 2)", "Float64"], ["Decimal(18, 0)", "Float32"]],
  [{ type: "Float64", nullable: true }, ["Nullable(Float64)", "Float64"], ["Nullable(Float32)"]],
  [
    { type: "String", nullable: true },
    ["String", "LowCardinality(Nullable(String))"],
    ["FixedString(8)", "Enum8('a' = 1)"],
  ],
  [{ type: "DateTime", array: true }, ["Array(DateTime64(3))"], ["Array(Date)", "DateTime", "String"]],
])("knows which stored types keep every value of %j", (column, wide, narrow) => {
  expect([...wide, ...narrow].filter((stored) => holds(stored, { name: "c", ...column }))).toEqual(wide);
});
