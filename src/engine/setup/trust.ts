import { asMisuse } from "../../protocol/index.ts";
import { findSession } from "../journal/index.ts";
import type { OpenOptions } from "../session/index.ts";
import { homeOf, reviewFolder, settingsRequestOf, type TrustReview } from "../settings/index.ts";

/** What needs trust in the workspace that these options open. A session named by its id brings its own. */
export function reviewTrust(options: OpenOptions): TrustReview | undefined {
  const { resume } = options;
  const stored = typeof resume === "string" ? asMisuse(() => findSession(homeOf(options), resume)) : undefined;
  return stored?.problem ? undefined : reviewFolder(settingsRequestOf({ ...options, cwd: stored?.cwd ?? options.cwd }));
}
