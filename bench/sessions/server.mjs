// The model for a starter and its background session, which waits on its request until the parent process says "finish".
import { once } from "node:events";
import { calling, identify, MAIN, saying } from "../server/script.mjs";
import { serve } from "../server/wire.mjs";

let times = {};

serve(async ({ body: { messages }, receivedAt }) => {
  const { agent, step } = identify(messages);
  if (agent === MAIN && step > 0) return saying(["Done."]);
  if (agent === MAIN) {
    times = { starter: receivedAt };
    return calling([{ id: "call_start", name: "start_session", input: { task: "Migrate the data." } }]);
  }
  times.session = receivedAt;
  while ((await once(process, "message"))[0] !== "finish");
  return saying(["Migrated."]);
});

process.on("message", () => process.send(times));
