import type { Call, Reply } from "../http.ts";
import { gzipped } from "./export-file.ts";
import type { Task } from "./export-tasks.ts";
import type { World } from "./world.ts";

export const STORAGE_PATH = "/get-webmaster-download/";

/** Its newest link. Nothing in the address says that the file is gzip. */
export function linkTo(task: Task, origin: string): string {
  return new URL(`${STORAGE_PATH}${task.id}?sign=${task.links.length - 1}`, origin).href;
}

export function download({ settings, now }: World, tasks: Task[], { url }: Call): Reply {
  const task = tasks.find(({ id }) => url.pathname === STORAGE_PATH + id);
  const diesAt = task?.links[Number(url.searchParams.get("sign") ?? Number.NaN)];
  if (!task || diesAt === undefined || task.fails || now() < task.readyAt) return { status: 404 };
  if (now() >= diesAt) {
    return { status: settings.deadLinkStatus, headers: { "content-type": "text/html" }, body: "<h1>Link expired</h1>" };
  }

  async function* body(file: Task): AsyncGenerator<Uint8Array> {
    yield* gzipped(file, settings.corruptLine);
    file.fetchedAt ??= now();
  }
  return { status: 200, headers: settings.downloadHeaders, body: body(task) };
}
