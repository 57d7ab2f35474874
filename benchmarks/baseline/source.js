const { AirbyteSourceBase, AirbyteSourceLogger, AirbyteSourceRunner, AirbyteSpec } = require("faros-airbyte-cdk");

/** Runs a source of one stream. `settings` gives the JSON type of each key of its config. */
exports.runSource = (type, settings, Stream) => {
  class Source extends AirbyteSourceBase {
    get type() {
      return type;
    }

    async spec() {
      const properties = Object.fromEntries(Object.entries(settings).map(([name, type]) => [name, { type }]));
      return new AirbyteSpec({ connectionSpecification: { type: "object", properties } });
    }

    async checkConnection() {
      return [true, undefined];
    }

    streams(config) {
      return [new Stream(this.logger, config)];
    }
  }

  const logger = new AirbyteSourceLogger();
  return new AirbyteSourceRunner(logger, new Source(logger)).mainCommand().parseAsync();
};
