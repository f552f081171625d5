// Asks whether the workspace's settings may apply.
import { type OpenOptions, reviewTrust } from "../engine/index.ts";
import type { Dialogs } from "../surfaces/terminal/index.ts";
import { counted, oneLine } from "../text/index.ts";

/** False if the user leaves instead of answering. */
export async function askForTrust(dialogs: Dialogs, options: OpenOptions): Promise<boolean> {
  const review = reviewTrust(options);
  if (review?.status !== "undecided") return true;
  const { folder, settings } = review;
  dialogs.say(`${oneLine(folder, 1000)} has settings that need your trust:`, "warning");
  dialogs.say("");
  dialogs.list(settings.map(({ text, isNew }) => (isNew ? `(new) ${text}` : text)));
  dialogs.say(
    "\nThey come from its .flotilla/config.yaml or .mcp.json. Settings can run commands unasked, or send your keys and code elsewhere.",
  );
  const answer = await dialogs.choose({
    title: `Trust ${settings.length === 1 ? "this setting" : `these ${counted(settings.length, "setting")}`}?`,
    // An Enter typed ahead picks the first option, so that one must decide nothing.
    options: [
      { value: "later", label: "Not now", detail: "ignore, and ask next time" },
      { value: "yes", label: "Yes", detail: "ask again after a change" },
      { value: "no", label: "No", detail: "ignore, and stop asking" },
    ],
  });
  if (answer === "no") review.decline();
  if (answer === "yes") {
    review.trust();
    dialogs.say("Trusted.", "good");
  }
  if (answer) dialogs.say("");
  return answer !== undefined;
}
