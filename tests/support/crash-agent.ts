// One delegation, cut at every commit. The test must mock SQLite with `observed`.
import { type Delegation, openSession } from "../../src/index.ts";
import { recordCrashPoints } from "./crash-points.ts";
import { modelFor, type Scripts, scratchFolders } from "./library.ts";

type Session = Awaited<ReturnType<typeof openSession>>;

export async function crashAgent(
  folders: ReturnType<typeof scratchFolders>,
  scripts: Scripts,
  delegation: Delegation,
  afterwards?: (session: Session) => Promise<unknown>,
) {
  const { home, cwd, env } = folders;
  const open = (resume?: string) => openSession({ home, cwd, env, resume, model: modelFor(scripts).model });
  let id = "";
  const cuts = await recordCrashPoints(folders, scratchFolders().root, async () => {
    const session = await open();
    id = session.id;
    await (await session.delegate(delegation)).result;
    await afterwards?.(session);
    await session.close();
  });

  /** Goes on from whichever cut has been restored, and returns the agent as it ends. */
  async function goOn(first?: (session: Session) => Promise<unknown>) {
    const session = await open(id);
    await first?.(session);
    const { agents } = await session.settle();
    await session.close();
    return agents[0];
  }
  return { cuts, goOn };
}
