import type { Connector, Inputs } from "#shared/protocol/command-line";
import type { Runtime } from "#shared/protocol/runtime";
import { secretsOf, specOf } from "#shared/settings/form";
import { check } from "./check.ts";
import { parseWarehouseConfig, type WarehouseConfig, warehouseSettings } from "./config.ts";
import { write } from "./write.ts";

interface Destination extends Connector {
  /** Resolves to false when it has reported a failure. */
  write(inputs: Inputs, runtime: Runtime, input: AsyncIterable<Buffer>): Promise<boolean>;
}

function configFor(typed: unknown, { output }: Runtime): WarehouseConfig {
  const config = parseWarehouseConfig(typed);
  output.hide(secretsOf(specOf(warehouseSettings).connectionSpecification, config));
  return config;
}

export const clickhouseRomi: Destination = {
  spec: () => ({
    ...specOf(warehouseSettings),
    supportsIncremental: true,
    supported_destination_sync_modes: ["append"],
  }),
  check: async (typed, runtime) => check(configFor(typed, runtime), runtime),
  async write({ config, catalog }, runtime, input) {
    try {
      return await write(configFor(config, runtime), catalog, runtime, input);
    } catch (error) {
      runtime.output.fail(error);
      return false;
    }
  },
};
