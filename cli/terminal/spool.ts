import { Writable } from "node:stream";
import { MEBIBYTE } from "#shared/rows/lines";
import { ScratchFile } from "#shared/rows/scratch-file";

const MAX_SPOOLED_BYTES = 1024 * MEBIBYTE;

/**
 * A stream that does not make its writer wait for a slow reader. What `target` can't take yet goes into a temporary
 * file. So `romi query … | less` closes the warehouse while the pager is still open. Ending it waits for the reader.
 */
export function spooled(target: Writable): Writable {
  let file = new ScratchFile();
  let sent = 0;
  let sending: Promise<void> | undefined;
  let failure: Error | undefined;
  const send = (bytes: Buffer): Promise<void> =>
    new Promise((resolve) => {
      target.write(bytes, (error) => {
        failure ??= error ?? undefined;
        resolve();
      });
    });

  async function sendAll(first: Buffer): Promise<void> {
    await send(first);
    while (sent < file.size && !failure) {
      const bytes = file.read(sent, Math.min(sent + MEBIBYTE, file.size));
      sent += bytes.length;
      await send(bytes);
    }
    file.close();
    [file, sent, sending] = [new ScratchFile(), 0, undefined];
  }

  function stored(bytes: Buffer): boolean {
    try {
      if (file.size + bytes.length > MAX_SPOOLED_BYTES) return false;
      file.append(bytes);
      return true;
    } catch {
      return false;
    }
  }

  async function take(bytes: Buffer): Promise<void> {
    // A reader that keeps up needs only a turn of the event loop.
    if (sending) await Promise.race([sending, new Promise(setImmediate)]);
    if (sending && !failure && stored(bytes)) return;
    await sending;
    if (failure) throw failure;
    sending = sendAll(bytes);
  }

  return new Writable({
    write: (bytes: Buffer, _, done) => take(bytes).then(() => done(), done),
    final: (done) => void Promise.resolve(sending).then(() => done()),
  });
}
