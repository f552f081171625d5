// The main agent's script. It goes by what has happened, since the user may talk, interrupt or stop agents at any time.
import { counted } from "../text/index.ts";
import { edit, type Reply, read, runTests, testsPassed, wasEdited } from "./calls.ts";
import { COMMENT_COUNT, LABEL_MAP } from "./feedback.ts";
import { SUB_AGENTS } from "./sub-agents.ts";

const HINTS =
  "They are at work, in the list below. Press **1** to open an agent and watch it. What you type there steers it, and **Esc** comes back.";
const MAP_HINTS =
  "Each comment gets an agent of its own. Press **1** for the items, and **f** there for those that fail.";
const FAILURE_HINTS = "`/map items m1 failures` shows what went wrong, and `/map retry m1` runs those again.";
const NEXT =
  "That is the tour. `/agents` lists the fleet, and `/agents view a1` shows the fix. **Ctrl+D** quits, and `flotilla setup` connects a real model.";
/** An agent's description, its status and the last line of its report. */
const RESULT = /^\[Flotilla\] Result of a\d+ \([\w-]+: (.*)\): (\w+).*(?:\n> (.*))*/gm;
const MAP_RESULT = /^\[Flotilla\] Result of m1 .*: (\w+).*\n(?:Reason: .*\n)?Items: ([^.]*)\./gm;
const WAIT = { tool: "wait_agents" };

const STAGES = ["look", "delegate", "hint", "collect", "test", "sum up", "follow map", "over"] as const;

export class MainAgentScript {
  /** By the agent's description. */
  readonly #outcomes = new Map<string, string>();
  /** How the map last ended. */
  #map?: { status: string; counts: string };
  #stage = 0;
  #last?: { step: number; movesOn: boolean };
  #isBumped = false;

  noteResults(input: string): void {
    for (const [, description = "", status, report = ""] of input.matchAll(RESULT))
      this.#outcomes.set(description, status === "completed" ? report : `It ended as ${status}.`);
    for (const [, status = "", counts = ""] of input.matchAll(MAP_RESULT)) this.#map = { status, counts };
  }

  replyTo(step: number, input: string, wasAddressed: boolean): Reply {
    // The same step again means that the last reply was interrupted, and never happened.
    if (this.#last?.movesOn && this.#last.step !== step) this.#stage++;
    const stage = STAGES[this.#stage] ?? "over";
    const missing = SUB_AGENTS.filter(({ delegation }) => !this.#outcomes.has(delegation.description)).length;
    const isMapping = stage === "follow map" && !this.#map && !/^Error: /m.test(input);
    const isWaiting = isMapping || (stage === "collect" && missing > 0);
    this.#last = { step, movesOn: !isWaiting && stage !== "over" };
    if (!isWaiting) return this.#play(stage, input);
    if (isMapping) return { text: MAP_HINTS };
    return wasAddressed ? { calls: [WAIT] } : { text: `I have yet to hear from ${counted(missing, "agent")}.` };
  }

  #play(stage: (typeof STAGES)[number], input: string): Reply {
    switch (stage) {
      case "look":
        return { text: "I'll see what the release needs.", calls: [read("RELEASE.md")] };
      case "delegate":
        return {
          text: "Five jobs, and none depends on another. Each gets its own agent.",
          calls: SUB_AGENTS.map(({ delegation }) => ({ tool: "delegate_task", input: delegation })),
        };
      case "hint":
        return { text: HINTS, calls: [WAIT] };
      case "collect":
        return {
          text: "All five have ended. The version number is left for me.",
          calls: [edit("src/ticket.js", '"1.0.0"', '"1.1.0"')],
        };
      case "test":
        this.#isBumped = wasEdited(input);
        return { calls: [runTests] };
      case "sum up":
        return { text: this.#summary(testsPassed(input)), calls: [LABEL_MAP] };
      case "follow map":
      case "over":
        return { text: [this.#mapSummary(), NEXT].join("\n\n") };
    }
  }

  #summary(passed: boolean): string {
    const tests = passed ? "The tests pass" : "The tests did not pass";
    const verdict = `**${tests}, and the version is ${this.#isBumped ? "1.1.0" : "unchanged"}.**`;
    const outcomes = SUB_AGENTS.map(
      ({ delegation }) => `- **${delegation.agent}**: ${this.#outcomes.get(delegation.description)}`,
    );
    return [
      verdict,
      outcomes.join("\n"),
      `That leaves ${COMMENT_COUNT} comments from passengers to sort, which is work for a **map**.`,
    ].join("\n\n");
  }

  #mapSummary(): string {
    if (!this.#map) return "The map could not start.";
    const { status, counts } = this.#map;
    if (status === "completed") return "**Every comment has its topic.**";
    return `**The comments: ${counts}.** ${status === "incomplete" ? FAILURE_HINTS : "`/map retry m1` goes on."}`;
  }
}
