// Puts the ACP surface on the sessions that an editor opens.
import { homeOf, joinOrOpen, listSessions, setupFor, workspaceOf } from "../engine/index.ts";
import { misuse } from "../protocol/index.ts";
import { serveAcp } from "../surfaces/acp/index.ts";
import { attempt } from "../util/index.ts";
import { type ChatFlags, interruption, optionsOf } from "./opening.ts";
import { err } from "./streams.ts";
import { VERSION } from "./version.ts";

/** Returns the exit code. */
export async function acp(flags: ChatFlags): Promise<number> {
  if (flags.continue || flags.resume || flags.cwd)
    throw misuse("With acp, the editor chooses the folder and the session. Leave out -c, --resume and --cwd.");
  const given = optionsOf(flags);
  return serveAcp({
    version: VERSION,
    interrupted: interruption(),
    err,
    async open({ cwd, resume, mcpServers }) {
      // A session that is given settings cannot start background sessions, so it gets none without need.
      const settings = Object.keys(mcpServers).length > 0 ? { mcpServers } : undefined;
      const options = { ...given, cwd, resume, settings, discardIfUnused: true };
      const { models } = setupFor(options);
      return {
        connection: await joinOrOpen(options, "anyone"),
        // A reopened session may have a model that only its own settings file knows.
        models: (state) => attempt(() => models.known(state).map(({ model }) => model)) ?? [],
      };
    },
    list: (cwd) =>
      listSessions(homeOf(given), cwd && workspaceOf({ cwd })).map((session) => ({
        ...session,
        isListed: !(session.blank || session.problem || session.isPrivate),
      })),
  });
}
