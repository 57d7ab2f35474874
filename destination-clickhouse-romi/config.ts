import { X509Certificate } from "node:crypto";
import { homedir } from "node:os";
import { z } from "zod";
import { isHttpAddress, parseSettings, section, text } from "#shared/settings/values";

export interface WarehouseConfig {
  url: string;
  database: string;
  username: string;
  password?: string | undefined;
  ca_certificate?: string | undefined;
  cluster?: string | undefined;
}

const PEM = /-----BEGIN CERTIFICATE-----([^-]+)-----END CERTIFICATE-----/g;

/** The embedded engine's data directory, if the address names one. */
export function directoryOf(url: string): string | undefined {
  return /^file:(?:\/\/)?(.+)$/is.exec(url)?.[1]?.replace(/^~(?=\/)/, homedir);
}

function isAddress(url: string): boolean {
  return directoryOf(url) !== undefined || isHttpAddress(url);
}

/** A one-line field or a `.env` file turns the line ends of a pasted certificate into spaces or `\n`. */
function certificatesIn(pasted: string): string[] {
  return Array.from(pasted.matchAll(PEM), ([, body = ""]) => {
    const base64 = body.replace(/\\[rn]|\s/g, "");
    return new X509Certificate(Buffer.from(base64, "base64")).toString();
  });
}

const certificates = text(1_000_000).transform((pasted, context) => {
  try {
    const found = certificatesIn(pasted);
    if (found.length > 0) return found.join("");
  } catch {
    // A damaged certificate has the same cure as a missing one.
  }
  const message = "must be the text of a PEM file, from -----BEGIN CERTIFICATE----- on. Paste the whole file.";
  context.addIssue({ code: "custom", message });
  return z.NEVER;
});

export const warehouseSettings: z.ZodType<WarehouseConfig> = section({
  url: text(4000)
    .refine(
      isAddress,
      "must be like https://host:8443, http://host:8123 or file:./warehouse. " +
        'A login goes into "username" and "password".',
    )
    .meta({
      group: "server",
      title: "Address",
      description:
        "The HTTP(S) address of ClickHouse, with its port: usually 8123 for HTTP and 8443 for HTTPS. " +
        "Outside Airbyte, file:DIRECTORY keeps the data in that directory, with no server.",
      examples: ["https://c-abc123.rw.mdb.yandexcloud.net:8443"],
    }),
  database: text(200).default("romi").meta({
    group: "server",
    always_show: true,
    title: "Database",
    description: "Where the tables go, unless the connection names a namespace. It is created only if it is missing.",
  }),
  username: text(200).default("default").meta({
    group: "server",
    always_show: true,
    title: "User",
    description: "The connection test tries every right that a load needs, and names the grant that is missing.",
  }),
  // Spaces may belong to a password, and YAML reads 0123 as the number 123, so nothing is tidied here.
  password: z.string("must be text. Put it in quotes.").optional().meta({
    group: "server",
    always_show: true,
    airbyte_secret: true,
    title: "Password",
    description: "The user's password, exactly as it is.",
  }),
  ca_certificate: certificates.optional().meta({
    group: "advanced",
    multiline: true,
    airbyte_secret: true,
    title: "CA certificate",
    description:
      "The text of the PEM file of the authority that signed the server's certificate. " +
      "Yandex Managed ClickHouse needs it.",
  }),
  cluster: text(200)
    .optional()
    .meta({
      group: "advanced",
      title: "Cluster",
      description:
        "For a server with replicas: the cluster on which tables are created and replicated. " +
        "A Replicated database needs none.",
      examples: ["{cluster}"],
    }),
}).meta({
  title: "ClickHouse (ROMI tables)",
  groups: [
    { id: "server", title: "Server" },
    { id: "advanced", title: "Advanced" },
  ],
});

/** Checks the destination's settings as the user wrote them. `where` names them in the error. */
export function parseWarehouseConfig(typed: unknown, where?: string): WarehouseConfig {
  return parseSettings(warehouseSettings, typed, where);
}
