// Runs `clickhouse local` from the library inside chdb, with this program's arguments. chdb's own addon can't listen.
import { readdirSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { DataType, load, open } from "ffi-rs";

const packages = fileURLToPath(new URL("../../node_modules/@chdb/", import.meta.url));
const library = `${packages}${readdirSync(packages).find((name) => name.startsWith("lib-"))}/libchdb.so`;
const words = ["clickhouse", ...process.argv.slice(2)];

// The server must not outlive a parent that was killed.
process.on("disconnect", () => process.kill(process.pid, "SIGKILL"));
open({ library: "chdb", path: library });
await load({
  library: "chdb",
  funcName: "chdb_query_cmdline",
  retType: DataType.External,
  paramsType: [DataType.I32, DataType.StringArray],
  paramsValue: [words.length, words],
  runInNewThread: true,
});
process.exit(1);
