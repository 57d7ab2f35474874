import { Command, CommanderError } from "commander";
import { systemClock } from "../days/clock.ts";
import { readJsonFile } from "../settings/files.ts";
import { readCatalog, type SelectedStream } from "./catalog.ts";
import type { Spec } from "./messages.ts";
import { Output } from "./output.ts";
import type { Runtime } from "./runtime.ts";
import { readSavedState, type SavedState } from "./saved-state.ts";

/** What the files on the command line hold. */
export interface Inputs {
  config: unknown;
  catalog?: SelectedStream[] | undefined;
  state?: SavedState | undefined;
  /**
   * Makes a `read` the second pass of `romi sync`: only these tables are read, and only the days that the check wants
   * again, with at most this many differing ones.
   */
  mendLimits?: ReadonlyMap<string, number> | undefined;
}

export interface Connector {
  spec(): Spec;
  /** Answers with a line for the user, or throws. */
  check(config: unknown, runtime: Runtime): Promise<string>;
}

interface ConnectorCommand {
  name: string;
  description: string;
  takes: ("catalog" | "state")[];
  /** Resolves to false when it has reported a failure. */
  run(inputs: Inputs, runtime: Runtime): Promise<boolean>;
}

interface Paths {
  config: string;
  catalog?: string;
  state?: string;
}

const OPTION_HELP = {
  catalog: `Airbyte's catalog or the output of "discover" (default: all streams)`,
  state: "Airbyte's state or the destination's saved output (default: a first run)",
};

/** The whole of a connector's executable: `spec`, `check` and its own commands. */
export async function runCommandLine(name: string, connector: Connector, commands: ConnectorCommand[]): Promise<void> {
  const output = new Output(process.stdout, systemClock, process.stderr);
  const runtime: Runtime = { output, clock: systemClock, jobId: process.env.WORKER_JOB_ID || undefined };
  process.stdout.on("error", () => (process.exitCode = 1));
  const program = new Command(name).showHelpAfterError().exitOverride();
  const withConfig = (command: string): Command =>
    program.command(command).requiredOption("--config <file>", "the settings, as JSON");

  program
    .command("spec")
    .description("print the settings form")
    .action(() => output.send({ type: "SPEC", spec: connector.spec() }));

  // Airbyte expects exit code 0 after a failed check too, and reads the result from the message.
  withConfig("check")
    .description("try the settings")
    .action(async (paths: Paths) => {
      await output.reportCheck(async () => connector.check(await readJsonFile(paths.config, "config"), runtime));
    });

  for (const { name, description, takes, run } of commands) {
    const command = withConfig(name).description(description);
    for (const option of takes) command.option(`--${option} <file>`, OPTION_HELP[option]);
    command.action(async (paths: Paths) => {
      const inputs = {
        config: await readJsonFile(paths.config, "config"),
        catalog: paths.catalog ? await readCatalog(paths.catalog) : undefined,
        state: paths.state ? await readSavedState(paths.state, output) : undefined,
      };
      if (!(await run(inputs, runtime))) process.exitCode = 1;
    });
  }

  await program.parseAsync().catch((error: unknown) => {
    // commander has printed its help or its own error by now.
    if (!(error instanceof CommanderError)) output.fail(error);
    process.exitCode ||= error instanceof CommanderError ? error.exitCode : 1;
  });
}
