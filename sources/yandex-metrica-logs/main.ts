import { runSource } from "#shared/source/connector";
import { yandexMetricaLogs } from "./source.ts";

await runSource(yandexMetricaLogs);
