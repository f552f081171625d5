// Opens a session and puts the MCP surface on it.
import {
  findSession,
  hasWorkers,
  homeOf,
  isOwned,
  listSessions,
  type OpenOptions,
  openSession,
  type SessionSummary,
  setupFor,
  workspaceOf,
} from "../engine/index.ts";
import { misuse } from "../protocol/index.ts";
import { hasReceipts, serveMcp } from "../surfaces/mcp/index.ts";
import { type ChatFlags, interruption, optionsOf } from "./opening.ts";
import { err } from "./streams.ts";
import { VERSION } from "./version.ts";

/** Returns the exit code. */
export async function mcp(flags: ChatFlags): Promise<number> {
  if (flags.resume === true) throw misuse("With mcp, --resume needs an id. flotilla sessions lists them.");
  const options = optionsOf(flags);
  const resume = flags.continue ? latestServed(options)?.id : flags.resume;
  const interrupted = interruption();
  const session = await openSession({ ...options, resume, discardIfUnused: true });
  try {
    const { sessionId, cwd, choices } = session.state;
    const { settings } = setupFor({ ...options, cwd, configFile: choices.configFile }).configuration;
    return await serveMcp(session, {
      folder: findSession(homeOf(options), sessionId).folder,
      version: VERSION,
      hasWorkers: hasWorkers(settings),
      interrupted,
      err,
    });
  } finally {
    await session.close();
  }
}

/** `-c` stays in a client's configuration, so it must not pick the user's own chat or another window's session. */
function latestServed(options: OpenOptions): SessionSummary | undefined {
  return listSessions(homeOf(options), workspaceOf(options)).find(
    (session) => !session.blank && hasReceipts(session.folder) && !isOwned(session),
  );
}
