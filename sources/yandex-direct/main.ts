import { setFlagsFromString } from "node:v8";
import { runSource } from "#shared/source/connector";
import { yandexDirect } from "./source.ts";

// With very many ads, V8 would let the templates that are done with grow to four times what is in use.
setFlagsFromString("--heap-growing-percent=30");

await runSource(yandexDirect);
