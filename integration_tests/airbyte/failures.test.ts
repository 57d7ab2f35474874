import { executables } from "./executables.ts";
import { describeFailures } from "./failure-scenarios.ts";

describeFailures(executables());
