import { text } from "node:stream/consumers";
import type { Connector, Environment, Files } from "./connector.ts";
import { throughJsonb } from "./json.ts";
import { type Message, messagesOf } from "./protocol.ts";

/** A source or destination as the user has set it up. */
export interface Actor {
  connector: Connector;
  config: object;
  /** Variables of the installation, such as a proxy's. */
  environment?: Environment;
}

interface Finished {
  messages: Message[];
  stderr: string;
  exitCode: number;
}

/** Runs a command to its end with no input. A line that is no valid message is an error. */
export async function run(
  { connector, environment = {} }: Omit<Actor, "config">,
  command: string,
  files: Files = {},
): Promise<Finished> {
  const { stdin, stdout, stderr, exitCode } = await connector(command, files, environment);
  stdin.on("error", () => {}).end();
  const errors = text(stderr);
  const messages = [];
  const complaints = [];
  for await (const { message } of messagesOf(stdout, (complaint) => complaints.push(complaint))) messages.push(message);
  if (complaints.length > 0) throw new Error(complaints.join("\n"));
  return { messages, stderr: await errors, exitCode: await exitCode };
}

async function answer(actor: Omit<Actor, "config">, command: string, type: string, config?: object): Promise<Message> {
  const { messages, stderr, exitCode } = await run(actor, command, { config: config && throughJsonb(config) });
  const answers = messages.filter((message) => message.type === type);
  if (exitCode === 0 && answers.length === 1) return answers[0];
  throw new Error(`${command} gave ${answers.length} of ${type} and exit code ${exitCode}. ${stderr}`);
}

export async function spec(actor: Omit<Actor, "config">) {
  return (await answer(actor, "spec", "SPEC")).spec;
}

export async function check(actor: Actor) {
  return (await answer(actor, "check", "CONNECTION_STATUS", actor.config)).connectionStatus;
}

export async function discover(actor: Actor) {
  return (await answer(actor, "discover", "CATALOG", actor.config)).catalog.streams;
}
