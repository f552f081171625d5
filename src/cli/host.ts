// The process that runs one session in the background, for as long as it has work or a visitor.
import { type HostReport, openSession } from "../engine/session/index.ts";
import { messageOf } from "../protocol/index.ts";
import { interruption } from "./opening.ts";

// The process that started this one may be gone by now.
const report = (news: HostReport) => process.send?.(news, () => process.connected && process.disconnect());

try {
  const session = await openSession({ resume: process.argv[2], role: "server" });
  interruption().addEventListener("abort", () => session.close());
  // Whoever left it running may come back, so questions wait as they would for a person.
  session.watch(() => {}, { attended: true });
  await session.request({ type: "continue", retry: false });
  report({});
  // The socket alone does not keep a process alive.
  const alive = setInterval(() => {}, 2 ** 30);
  await session.untilIdle().catch(() => {});
  await session.close();
  clearInterval(alive);
} catch (error) {
  report({ problem: messageOf(error) });
  process.exitCode = 1;
}
