import { monitor } from "./monitor.ts";
import { provision } from "./provision.ts";
import { publish } from "./publish.ts";
import { run } from "./run.ts";
import { teardown } from "./teardown.ts";

export const machines = { run, provision, monitor, publish, teardown };
