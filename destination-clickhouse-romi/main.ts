import { runCommandLine } from "#shared/protocol/command-line";
import { clickhouseRomi } from "./destination.ts";

await runCommandLine("destination-clickhouse-romi", clickhouseRomi, [
  {
    name: "write",
    description: "store the days that arrive on standard input",
    takes: ["catalog"],
    run: (inputs, runtime) => clickhouseRomi.write(inputs, runtime, process.stdin),
  },
]);
