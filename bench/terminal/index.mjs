// Every measurement of the terminal, with one server and one scratch folder.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startServer } from "../server/index.mjs";
import { measureFirstFrame } from "./first-frame.mjs";
import { measureFleet } from "./fleet.mjs";
import { measureLongChat } from "./long-chat.mjs";

export async function measureTerminal() {
  const server = await startServer(new URL("server.mjs", import.meta.url));
  const scratch = mkdtempSync(join(tmpdir(), "bench-"));
  const run = (name, measure) => {
    console.error(`Terminal: ${name}`);
    return measure({ server, scratch });
  };
  try {
    return {
      firstFrame: await run("the first frame", measureFirstFrame),
      fleet: await run("a streaming fleet", measureFleet),
      longChat: await run("a long chat", measureLongChat),
    };
  } finally {
    server.stop();
    rmSync(scratch, { recursive: true, force: true });
  }
}
