// Starts the server in a process of its own, so that its work is not counted as the contender's.
import { fork } from "node:child_process";
import { once } from "node:events";

export async function startServer(agentCount) {
  const child = fork(new URL("main.mjs", import.meta.url), [String(agentCount)]);
  const crash = once(child, "exit").then(() => Promise.reject(new Error("The benchmark's server ended early")));
  const nextMessage = async () => (await Promise.race([once(child, "message"), crash]))[0];

  return {
    baseUrl: await nextMessage(),
    audit() {
      child.send("audit");
      return nextMessage();
    },
    stop: () => child.kill(),
  };
}
