import { setFlagsFromString } from "node:v8";
import { runSource } from "#shared/source/connector";
import { yandexMetricaLogs } from "./source.ts";

// In a long join V8 would grow its young heap by tens of megabytes, and free the buffers of the download ever later.
setFlagsFromString("--semi-space-growth-factor=1");

await runSource(yandexMetricaLogs);
