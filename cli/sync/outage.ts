import { existsSync } from "node:fs";
import { rm, writeFile } from "node:fs/promises";
import { messageOf } from "#shared/errors";
import type { Project } from "../project/project.ts";
import { printable } from "../terminal/text.ts";
import { type MailSettings, sendMail } from "./mail.ts";

/** What mails have said is kept in the warehouse. That the warehouse itself is out of reach needs another place. */
function markerOf({ path }: Project): string {
  return `${path}.outage`;
}

/** Mails that the warehouse can't be opened, once for each outage. */
export async function tellOutage(mail: MailSettings, project: Project, error: unknown): Promise<void> {
  if (existsSync(markerOf(project))) return;
  const text = `${printable(messageOf(error))}\n\nNothing is loaded until it opens. Each sync tries it again.\n`;
  await sendMail(mail, { subject: "romi: stopped: the warehouse", text });
  await writeFile(
    markerOf(project),
    "romi has mailed that the warehouse can't be opened, and removes this once it can.\n",
  );
}

/** Mails that an outage is over, if one was told of. Answers with the subjects sent. */
export async function tellRecovery(mail: MailSettings, project: Project): Promise<string[]> {
  if (!existsSync(markerOf(project))) return [];
  const subject = "romi: working again: the warehouse";
  await sendMail(mail, { subject, text: "The days that were missed come back by themselves.\n" });
  await rm(markerOf(project), { force: true });
  return [subject];
}
