import { navigate } from "../shell/router.tsx";
import type { LiveSession } from "./live-session.ts";
import { addNote } from "./notes.ts";
import { openMenu, panelOf } from "./overlays.ts";

const NO_QUITTING = "There is nothing to quit here. Close the tab, and the work goes on.";

/** Runs a slash command, and does what its reply asks of a surface. */
export async function runSlash(session: LiveSession, input: string): Promise<void> {
  const { text = "", menu, view, switchTo, quit, changes } = await session.send({ type: "input", text: input });
  if (switchTo) navigate(`/sessions/${switchTo}`);
  else if (view) panelOf(session).set({ agent: view });
  else if (menu) openMenu.set(menu);
  else addNote(session, { type: "output", title: input, text: quit ? NO_QUITTING : changes ? "" : text, changes });
}
