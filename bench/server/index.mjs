// Starts a server in a process of its own, so that its work is not counted as the contender's.
import { fork } from "node:child_process";
import { once } from "node:events";

export async function startServer(module, args = []) {
  const child = fork(module, args);
  const crash = once(child, "exit").then(() => Promise.reject(new Error("The benchmark's server ended early")));
  const nextMessage = async () => (await Promise.race([once(child, "message"), crash]))[0];

  return {
    baseUrl: await nextMessage(),
    ask(question) {
      child.send(question);
      return nextMessage();
    },
    stop: () => child.kill(),
  };
}
