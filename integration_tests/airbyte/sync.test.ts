import { executables } from "./executables.ts";
import { describeSyncs } from "./sync-scenarios.ts";

describeSyncs(executables());
