// Letters: sending them, and how an agent reads them.
import { randomUUID } from "node:crypto";
import {
  type Agent,
  agentOf,
  type Block,
  type Fact,
  type FleetState,
  type Letter,
  labelOf,
  quote,
  weightOf,
} from "../../protocol/index.ts";
import { renderResult, resultText } from "./results.ts";

type Unsent<Each = Letter> = Each extends Letter ? Omit<Each, "id"> : never;

export const letterTo = (agent: string, letter: Unsent, id: string = randomUUID()): Fact => ({
  type: "letter_queued",
  agent,
  letter: { ...letter, id },
});

export const noteTo = (agent: string, text: string): Fact => letterTo(agent, { kind: "note", text });

const SHORTEST_EXCERPT = 300;
const LONGEST_EXCERPT = 50_000;

/** These may wait for the next step when there is no room. Instructions never do. */
const canWait = ({ kind }: Letter): boolean => kind === "result" || kind === "finding" || kind === "question";

/** As many letters as fit the room, in order, but no fewer than `fewest`. Long results share what is left, cut to it. */
export function readLetters(
  state: FleetState,
  reader: Agent,
  letters: readonly Letter[],
  room: number,
  fewest = 0,
): Block[] {
  const taken: Letter[] = [];
  const lengths: number[] = [];
  let left = room;
  let full = false;
  for (const letter of letters) {
    if (canWait(letter)) {
      if (full) continue;
      const length = letter.kind === "result" ? weightOf(resultText(state, letter)) : 0;
      const frame = weightOf(render(state, reader, letter, 0));
      const least = [...lengths, length].reduce((sum, each) => sum + Math.min(each, SHORTEST_EXCERPT), 0);
      full = lengths.length >= fewest && frame + least > left;
      if (full) continue;
      lengths.push(length);
      left -= frame;
    }
    taken.push(letter);
  }
  const share = Math.min(LONGEST_EXCERPT, Math.max(SHORTEST_EXCERPT, fairShare(lengths, left)));
  return taken.map((letter) => ({ kind: letter.kind, letter: letter.id, text: render(state, reader, letter, share) }));
}

/** The most that any one may take, when the short ones leave what they do not need to the long. */
function fairShare(lengths: readonly number[], room: number): number {
  let left = room;
  for (const [index, length] of lengths.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(left / (lengths.length - index));
    if (length > share) return share;
    left -= length;
  }
  return Infinity;
}

function render(state: FleetState, reader: Agent, letter: Letter, share: number): string {
  switch (letter.kind) {
    case "task":
      return letter === reader.inbox.findLast(({ kind }) => kind === "task")
        ? letter.text
        : `[Flotilla] You were stopped before you began this earlier task. The one after it is what counts now.\n${letter.text}`;
    case "user":
      return reader.depth === 0 ? letter.text : `Message from the user:\n${letter.text}`;
    case "steer":
      return `Message from ${labelOf(agentOf(state, letter.from))}, for whom you work:\n${letter.text}`;
    case "note":
      return `[Flotilla] ${letter.text}`;
    case "finding":
      return `[Flotilla] A finding from ${labelOf(agentOf(state, letter.from))}:\n${quote(letter.text)}`;
    case "question": {
      const asker = `${labelOf(agentOf(state, letter.from))} is waiting for an answer, and no person is here`;
      return `[Flotilla] ${asker}. Answer with send_message to ${letter.from}.\n${quote(letter.text)}`;
    }
    case "result":
      return renderResult(state, letter, share);
  }
}
