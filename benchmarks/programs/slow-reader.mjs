// Passes its input on, and stops reading for a second after every 64 MB.
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";

async function* slowly(chunks) {
  let bytes = 0;
  for await (const chunk of chunks) {
    yield chunk;
    bytes += chunk.length;
    if (bytes < 64 * 2 ** 20) continue;
    bytes = 0;
    await sleep(1000);
  }
}

await pipeline(process.stdin, slowly, process.stdout);
