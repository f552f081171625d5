// The daemon: runs one session in the background, for as long as it has work or a client.
import { once } from "node:events";
import { type DaemonReport, openSession } from "../engine/index.ts";
import { messageOf } from "../util/index.ts";
import { interruption } from "./opening.ts";

// The process that started this one may be gone by now.
const report = (message: DaemonReport) => new Promise((resolve) => process.send?.(message, resolve));

try {
  const session = await openSession({ resume: process.argv[2], role: "server" });
  interruption().addEventListener("abort", () => session.close());
  // Whoever detached it may come back, so questions wait as they would for a person.
  if (!session.state.starter) session.watch(() => {}, { attended: true });
  await report({});
  // A starter joins first, so that the first question finds it there.
  if (process.connected) await once(process, "disconnect");
  // The socket alone does not keep a process alive.
  const alive = setInterval(() => {}, 2 ** 30);
  await session
    .request({ type: "continue", retry: false })
    .then(() => session.until(() => session.isIdle))
    .catch(() => {});
  await session.close();
  clearInterval(alive);
} catch (error) {
  await report({ problem: messageOf(error) });
  process.exit(1);
}
