import { messageOf } from "#shared/errors";
import type { Mark } from "../terminal/screen.ts";
import type { Channel, Notice } from "./channels.ts";

/** Sends a notice, and answers whether it went out. */
export type Deliver = (notice: Notice) => Promise<boolean>;

/** A notice goes to every channel, and counts as sent if one of them took it. */
export function deliveryTo(channels: Channel[], log: (mark: Mark, text: string) => void): Deliver {
  return async (notice) => {
    const results = await Promise.allSettled(channels.map((channel) => channel.send(notice)));
    for (const result of results) if (result.status === "rejected") log("bad", messageOf(result.reason));
    const took = channels.filter((_, n) => results[n]?.status === "fulfilled").map(({ name }) => name);
    if (took.length > 0) log("item", `Sent "${notice.subject}": ${took.join(", ")}.`);
    return took.length > 0;
  };
}
