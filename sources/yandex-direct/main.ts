import { runSource } from "#shared/source/connector";
import { yandexDirect } from "./source.ts";

await runSource(yandexDirect);
