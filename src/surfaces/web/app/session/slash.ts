import { type ImageUpload, parseSlash } from "../../../../protocol/index.ts";
import { offerDraft } from "../composer/use-draft.ts";
import { filterItems } from "../map/item-query.ts";
import { navigate } from "../shell/router.tsx";
import { copyText } from "../ui/clipboard.ts";
import type { LiveSession } from "./live-session.ts";
import { addNote, noteOnArrival } from "./notes.ts";
import { openMenu, panelOf } from "./overlays.ts";

const NO_QUITTING = "There is nothing to quit here. Close the tab, and the work goes on.";

/** Runs a slash command, and does what its reply asks of a surface. `title` heads the reply. */
export async function runSlash(
  session: LiveSession,
  input: string,
  { title = input, key, images }: { title?: string; key?: string; images?: ImageUpload[] } = {},
): Promise<void> {
  const {
    text = "",
    menu,
    view,
    filter,
    switchTo,
    quit,
    changes,
    draft,
    isForClipboard,
  } = await session.send({ type: "input", text: input, key, images });
  if (isForClipboard)
    return addNote(
      session,
      (await copyText(text))
        ? { type: "output", title, text: "Copied the last answer." }
        : { type: "uncopied", title, text },
    );
  // A copy looks just like its original, so it has to say what it is.
  if (switchTo && parseSlash(input)?.name === "fork")
    noteOnArrival(switchTo, { type: "output", title, text, isProse: true });
  if (view && session.state.agents[view]?.map) filterItems(session, view, filter);
  if (switchTo) navigate(`/sessions/${switchTo}`);
  else if (view) panelOf(session).set({ agent: view });
  else if (menu) openMenu.set(menu);
  // A command that sends a message has no reply, and shows as that message.
  else if (text || quit || changes)
    addNote(session, {
      type: "output",
      title,
      text: quit ? NO_QUITTING : changes ? "" : text,
      changes,
      isProse: draft !== undefined,
    });
  if (draft === undefined) return;
  // The box cannot take the focus from an open dialog.
  openMenu.set(undefined);
  offerDraft(session, draft);
}
