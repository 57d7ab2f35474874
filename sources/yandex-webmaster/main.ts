import { runSource } from "#shared/source/connector";
import { yandexWebmaster } from "./source.ts";

await runSource(yandexWebmaster);
