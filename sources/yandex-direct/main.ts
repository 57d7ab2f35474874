import { runSource } from "#shared/source/connector";
import { limitHeap } from "#shared/source/heap";
import { yandexDirect } from "./source.ts";

limitHeap("old");
// Newer releases of Node let the young heap grow by a further 70 MB. On Node 20 the limit would only cost time.
if (Number.parseInt(process.versions.node, 10) > 20) limitHeap("young");
await runSource(yandexDirect);
