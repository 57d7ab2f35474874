import { scratchDirectory } from "../support/executables.ts";
import { type Environment, executable } from "./rig/connector.ts";
import type { Connectors } from "./stage.ts";

/** The built executables, each with these variables on top of the platform's. */
export function executables(variables: Environment = {}): Connectors {
  return (name) => (command, files, environment) =>
    executable(name, scratchDirectory())(command, files, { ...environment, ...variables });
}
