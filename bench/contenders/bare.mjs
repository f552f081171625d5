// The bare client as a main agent.
import { runAgent } from "./bare-agent.mjs";

console.log(await runAgent(process.argv[3]));
