import { gzipSync } from "node:zlib";
import { afterAll, describe, expect, it } from "vitest";
import { TransientError } from "#shared/errors";
import { serve } from "#simulator/http";
import { download } from "./download.ts";

const TEXT = "a line\n".repeat(50);
const FILE = gzipSync(TEXT);
const ENCODED = { "content-encoding": "gzip" };
let reply;
const server = await serve([() => reply]);
afterAll(() => server.close());

async function fetched(body, { status = 200, headers = {}, maxBytes = undefined } = {}) {
  reply = { status, headers, body };
  let text = "";
  const use = async (chunks) => {
    for await (const chunk of chunks) text += chunk;
  };
  return (await download(`${server.url}/file?sign=secret`, undefined, use, maxBytes)) && text;
}

describe("an export's download", () => {
  it("is unpacked by its first bytes, whatever the headers say", async () => {
    expect(await fetched(Array.from(FILE, (byte) => Buffer.of(byte)))).toBe(TEXT);
    expect(await fetched(FILE, { headers: { "content-type": "text/csv" } })).toBe(TEXT);
    expect(await fetched(FILE, { headers: ENCODED })).toBe(TEXT);
    expect(await fetched(gzipSync(FILE), { headers: ENCODED })).toBe(TEXT);
    expect(await fetched(TEXT, { headers: { "content-length": String(TEXT.length) } })).toBe(TEXT);
  });

  it.each([{}, ENCODED])(
    "is never taken for whole when it is cut at any byte, with the headers %j",
    async (headers) => {
      for (let length = 0; length < FILE.length; length++) {
        await expect(fetched(FILE.subarray(0, length), { headers }), `${length} bytes`).rejects.toThrow(TransientError);
      }
    },
  );

  it("stops at the limit of its unpacked size", async () => {
    const bomb = gzipSync(Buffer.alloc(2 ** 21));
    await expect(fetched(bomb, { maxBytes: 2 ** 20 })).rejects.toThrow("over the limit of 1 MiB");
  });

  it("tells a dead link from a passing fault, and never shows the link", async () => {
    for (const status of [400, 401, 403, 404, 410]) expect(await fetched("", { status })).toBe(false);
    await expect(fetched("sign=secret", { status: 503 })).rejects.toThrow(
      new TransientError("Webmaster's file storage answered HTTP 503."),
    );
  });
});
