// Every measurement of the terminal, with one server and one scratch folder.
import { withServer } from "../scratch.mjs";
import { measureFirstFrame } from "./first-frame.mjs";
import { measureFleet } from "./fleet.mjs";
import { measureLongChat } from "./long-chat.mjs";

export const measureTerminal = () =>
  withServer(new URL("server.mjs", import.meta.url), async (setup) => {
    const run = (name, measure) => {
      console.error(`Terminal: ${name}`);
      return measure(setup);
    };
    return {
      firstFrame: await run("the first frame", measureFirstFrame),
      fleet: await run("a streaming fleet", measureFleet),
      longChat: await run("a long chat", measureLongChat),
    };
  });
