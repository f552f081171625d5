// The process in a teammate's pane: a full chat, which closes by itself once its work is done.
import { once } from "node:events";
import { openSession, type Session, takeLaunchFile } from "../engine/index.ts";
import { finalTurnOf, isInterrupted } from "../protocol/index.ts";
import { plainText } from "../text/index.ts";
import { messageOf } from "../util/index.ts";
import { withScreen } from "./screen.ts";
import { err } from "./streams.ts";
import { chatWith } from "./terminal.ts";

const LINGER_SECONDS = 5;

try {
  const { id, env } = takeLaunchFile(process.argv[2] ?? "");
  Object.assign(process.env, env);
  const options = { resume: id, role: "teammate" } as const;
  const session = await openSession(options);
  const finished = new AbortController();
  untilFinished(session).then(
    () => finished.abort(),
    () => {},
  );
  process.exitCode = await withScreen("", (screen) => chatWith(screen, session, options, { leaving: finished.signal }));
} catch (error) {
  err(plainText(`flotilla: ${messageOf(error)}`));
  process.exitCode = 1;
}

/** Never resolves if a person keeps the pane. */
async function untilFinished(session: Session): Promise<void> {
  function isDone(): boolean {
    const turn = finalTurnOf(session.state);
    return turn !== undefined && !isInterrupted(turn);
  }
  do {
    await session.until(isDone);
    session.announce(`The work has ended, and this pane closes in ${LINGER_SECONDS} s. Press a key to keep it.`);
    const isKept = await once(process.stdin, "data", { signal: AbortSignal.timeout(LINGER_SECONDS * 1000) }).catch(
      () => false,
    );
    if (isKept) await session.until(() => false);
    // Its starter may have had more for it meanwhile.
  } while (!isDone());
}
