// The bare client over a list.
import { runAgent } from "./bare-agent.mjs";
import { mapRows } from "./map-rows.mjs";

await mapRows(runAgent);
