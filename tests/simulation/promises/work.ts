// Promise 2: no finished step is requested again, and no work is lost or done twice.
import { stored } from "../../support/journal.ts";
import { count, replay } from "../history.ts";
import { LOG, type World } from "../world.ts";

export function* stepsAreKept({ history, home }: World): Generator<string> {
  const finished = new Map<string, string[]>();
  const prompts = new Map<string, string>();
  /** Only a crash at its own commit, or a stop in that very moment, may cost a reply that has arrived. */
  let unstored: string | undefined;
  let author: string | undefined;
  let arrivedAt: number | undefined;
  for (const [entry, roster] of replay(history)) {
    if (entry.type === "answered") {
      if (unstored) yield `${unstored} arrived, and was never stored`;
      [unstored, author, arrivedAt] = [entry.reply.label, entry.agent, entry.at];
    }
    if (entry.type === "replied" && unstored)
      finished.set(entry.agent, [...(finished.get(entry.agent) ?? []), unstored]);
    if (entry.type === "replied" || entry.type === "crashed") unstored = undefined;
    const isStop = entry.type === "abandoned" || (entry.type === "run_ended" && entry.status === "stopped");
    if (isStop && entry.agent === author && entry.at === arrivedAt) unstored = undefined;
    // A retry begins anew, and `itemsRunOnce` looks at whether one was due.
    if (entry.type === "item_started") for (const earlier of [finished, prompts]) earlier.delete(entry.agent);
    if (entry.type !== "request") continue;
    const { ref } = roster.runOf(entry.agent);
    const missing = finished.get(entry.agent)?.find((label) => !entry.replies.includes(label));
    if (missing) yield `${ref} asked again for the step that ${missing} had finished`;
    if (!entry.prompt.startsWith(prompts.get(entry.agent) ?? "")) yield `a request of ${ref} does not extend its last`;
    prompts.set(entry.agent, entry.prompt);
  }
  if (stored(home).length !== history.filter((entry) => "seq" in entry).length)
    yield "the journal does not hold all that was committed";
}

export function* effectsHappenOnce(world: World): Generator<string> {
  const { history } = world;
  const log = world.read(LOG.path);
  const runsStarted = (call: string) =>
    history.filter((entry) => entry.type === "run_started" && entry.spec.call === call).length;
  const timesDone: Record<string, (call: string) => number> = {
    edit_file: (call) => count(log, `<${call}>`),
    deploy: (call) => history.filter((entry) => entry.type === "deployed" && entry.call === call).length,
    delegate_task: runsStarted,
    map_task: runsStarted,
  };
  const calls = history.flatMap((entry) => (entry.type === "replied" ? entry.parts : []));
  for (const { id, tool } of calls.filter((part) => part.type === "call")) {
    const ends = history.filter((entry) => entry.type === "call_ended").filter(({ call }) => call === id);
    if (ends.length !== 1) yield `${id} (${tool}) ended ${ends.length} times`;
    const times = timesDone[tool]?.(id);
    if (times > 1 || (times === 0 && ends[0]?.ok)) yield `${id} (${tool}) took effect ${times} times`;
  }
}
