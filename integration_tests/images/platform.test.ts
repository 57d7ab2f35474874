import { describeAcceptance } from "../airbyte/acceptance-checks.ts";
import { describeFailures } from "../airbyte/failure-scenarios.ts";
import { PACKAGE } from "../airbyte/stage.ts";
import { describeSyncs } from "../airbyte/sync-scenarios.ts";
import { podsOf } from "./container.ts";

const { connectors } = podsOf(PACKAGE.version);

describeAcceptance(connectors);
describeSyncs(connectors);
describeFailures(connectors);
