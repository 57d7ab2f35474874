import { runSource } from "#shared/source/connector";
import { limitHeap } from "#shared/source/heap";
import { yandexDirect } from "./source.ts";

limitHeap("old");
await runSource(yandexDirect);
