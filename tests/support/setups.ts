// A user who has files of another agent's, and a session that they have trusted or not.
import { dirname, join } from "node:path";
import { reviewTrust } from "../../src/engine/index.ts";
import { type FleetOptions, openFleet, type Scripts } from "./library.ts";

export const CLAUDE_SETTINGS = ".claude/settings.json";

export const hooksOf = (...hooks: [event: string, command: string, matcher?: string, more?: object][]) => {
  const byEvent: Record<string, object[]> = {};
  for (const [event, command, matcher, more] of hooks)
    byEvent[event] = [...(byEvent[event] ?? []), { matcher, hooks: [{ type: "command", command, ...more }] }];
  return byEvent;
};

/** Names that start with `~/` are in the user's home. */
export async function openSetup(scripts: Scripts, { files = {}, ...options }: FleetOptions, isTrusted = true) {
  const fleet = await openFleet(scripts, options);
  const { home, cwd, env } = fleet;
  await fleet.session.close();
  for (const [name, text] of Object.entries(files))
    fleet.write(
      name.replace(/^~/, () => join(dirname(home))),
      text,
    );
  const review = () => reviewTrust({ home, cwd, env });
  if (isTrusted) review()?.trust();
  const warnings = () => fleet.events.flatMap((event) => (event.type === "warning" ? event.text : [])).join("\n");
  return { ...fleet, session: await fleet.open(), review, warnings };
}
