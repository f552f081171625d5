// The map: a few hundred comments from passengers, each labelled by an agent of its own. A few fail at the first try.
import type { Reply, ToolCall } from "./calls.ts";

export const FEEDBACK_FILE = "feedback.csv";
export const COMMENT_COUNT = 240;

const TASK = "Label this comment: ";
const PIERS = ["North Quay", "Mill Island", "Old Harbour", "Gull Point", "Pier 4", "Salt Marsh", "Town Steps"];
const REMARKS = [
  ["fares", "unhappy", "My son is 12 and paid full fare"],
  ["timetable", "happy", "A night boat at last"],
  ["comfort", "unhappy", "No shelter from the rain"],
  ["crew", "happy", "The crew helped with my pram"],
  ["timetable", "unhappy", "The 07:30 left early"],
  ["fares", "unhappy", "I could not buy a return"],
  ["comfort", "happy", "Good coffee on board"],
  ["timetable", "unhappy", "The help bot made up a time"],
  ["fares", "happy", "Cheaper than the bridge"],
  ["crew", "unhappy", "Nobody at the ticket desk"],
  ["comfort", "happy", "Room for my bicycle"],
] as const;

/** By their place in the list, the comments to which the model replies with something that the schema refuses. */
const ODD_ONES: Record<number, { comment: string; reply: string }> = {
  17: { comment: "A gull took my sandwich", reply: '{"topic":"gulls","mood":"unhappy"}' },
  58: { comment: "asdf asdf", reply: "I cannot tell what this one is about." },
  121: { comment: "Lovely trip, never again", reply: '{"topic":"comfort","mood":"both"}' },
  196: { comment: "Is this the bus company?", reply: '{"topic":"other"}' },
};

export function feedbackTable(): string {
  const commentAt = (index: number) =>
    ODD_ONES[index]?.comment ?? `${REMARKS[index % REMARKS.length]?.[2]} (${PIERS[index % PIERS.length]})`;
  return ["comment", ...Array.from({ length: COMMENT_COUNT }, (_, index) => `"${commentAt(index)}"`), ""].join("\n");
}

export const LABEL_MAP: ToolCall = {
  tool: "map_task",
  input: {
    task: `${TASK}{{comment}}`,
    items_file: FEEDBACK_FILE,
    agent: "answer",
    output: "feedback-topics.csv",
    output_schema: {
      type: "object",
      properties: {
        topic: { enum: ["fares", "timetable", "comfort", "crew", "other"] },
        mood: { enum: ["happy", "unhappy"] },
      },
      required: ["topic", "mood"],
    },
  },
};

export class FeedbackScript {
  /** How often each odd one has been begun. */
  readonly #tries = new Map<string, number>();

  /** Undefined unless the task is that of an item. */
  replyTo(task: string, step: number): (Reply & { thinkMs: number }) | undefined {
    if (!task.includes(TASK)) return undefined;
    const thinkMs = 120 + (task.length % 8) * 25;
    const odd = Object.values(ODD_ONES).find(({ comment }) => task.includes(comment));
    if (odd && step === 0) this.#tries.set(odd.comment, (this.#tries.get(odd.comment) ?? 0) + 1);
    if (odd && this.#tries.get(odd.comment) === 1) return { text: odd.reply, thinkMs };
    const [topic, mood] = REMARKS.find(([, , remark]) => task.includes(remark)) ?? ["other", "unhappy"];
    return { text: JSON.stringify({ topic, mood }), thinkMs };
  }
}
