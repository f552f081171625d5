// Letters: sending them, and how an agent reads them.
import { randomUUID } from "node:crypto";
import { renderResult, roomForResult, shareRoom } from "../../display/index.ts";
import {
  type Agent,
  agentOf,
  type Block,
  type FleetState,
  type InboxMessage,
  labelOf,
  liveChildren,
  type NewEvent,
  runOf,
} from "../../protocol/index.ts";
import { quote, weightOf } from "../../text/index.ts";

type Unsent<Each = InboxMessage> = Each extends InboxMessage ? Omit<Each, "id"> : never;

export const messageTo = (agent: string, letter: Unsent, id: string = randomUUID()): NewEvent => ({
  type: "letter_queued",
  agent,
  letter: { ...letter, id },
});

export const noteTo = (agent: string, text: string): NewEvent => messageTo(agent, { kind: "note", text });

/** These may wait for the next step when there is no room. Instructions never do. */
const canWait = ({ kind }: InboxMessage): boolean => kind === "result" || kind === "finding" || kind === "question";

/** As many letters as fit the room, in order, but no fewer than `fewest`. Long results share what is left, cut to it. */
export function readMessages(
  state: FleetState,
  reader: Agent,
  letters: readonly InboxMessage[],
  room: number,
  fewest = 0,
): Block[] {
  function needOf(letter: InboxMessage) {
    if (letter.kind === "result") return roomForResult(state, letter);
    return canWait(letter) ? { frame: weightOf(render(state, reader, letter, 0)), length: 0 } : undefined;
  }
  const { taken, share } = shareRoom(letters, needOf, room, fewest);
  return taken.map((letter) => ({ kind: letter.kind, letter: letter.id, text: render(state, reader, letter, share) }));
}

/** A batch of results could pass for all of them. */
export function moreToCome(state: FleetState, reader: Agent, read: readonly Block[]): Block[] {
  if (read.filter(({ kind }) => kind === "result").length < 2) return [];
  const { length } = liveChildren(state, reader.id).filter((child) => runOf(child).by !== "program");
  return length > 0 ? [{ kind: "note", text: `[Flotilla] These are not all: ${length} more will follow.` }] : [];
}

function render(state: FleetState, reader: Agent, letter: InboxMessage, share: number): string {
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
