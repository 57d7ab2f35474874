import { describeAcceptance } from "./acceptance-checks.ts";
import { executables } from "./executables.ts";

describeAcceptance(executables());
