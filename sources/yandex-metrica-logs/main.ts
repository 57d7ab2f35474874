import { runSource } from "#shared/source/connector";
import { limitHeap } from "#shared/source/heap";
import { yandexMetricaLogs } from "./source.ts";

limitHeap("young");
await runSource(yandexMetricaLogs);
