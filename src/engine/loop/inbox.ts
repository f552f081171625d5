import { renderResult, roomForResult, shareRoom } from "../../display/index.ts";
import { type Agent, agentOf, type Block, type FleetState, type InboxMessage, labelOf } from "../../protocol/index.ts";
import { quote, weightOf } from "../../text/index.ts";

/** These may wait for the next step when there is no room. Instructions never do. */
const canWait = ({ kind }: InboxMessage): boolean => kind === "result" || kind === "finding" || kind === "question";

/** As many messages as fit the room, in order, but no fewer than `fewest`. Long results share what is left, cut to it. */
export function readMessages(
  state: FleetState,
  reader: Agent,
  messages: readonly InboxMessage[],
  room: number,
  fewest = 0,
): Block[] {
  function needOf(message: InboxMessage) {
    if (message.kind === "result") return () => roomForResult(state, message);
    return canWait(message) ? () => ({ frame: weightOf(render(state, reader, message, 0)), length: 0 }) : undefined;
  }
  const { taken, share } = shareRoom(messages, needOf, room, fewest);
  return taken.map((message) => {
    const { kind, id: letter, expansion, images } = message;
    const text = render(state, reader, message, share);
    const block = { kind, letter, text, ...(images && { images }) };
    return expansion ? { ...block, text: `${text}\n\n${expansion}`, typed: text } : block;
  });
}

/** As much of the inbox as fits the room. */
export function readInbox(state: FleetState, reader: Agent, room: number): Block[] {
  const read = readMessages(state, reader, reader.inbox, room, Math.min(room, 1));
  return [...moreToCome(reader, read), ...read];
}

/** A batch of results could pass for all of them. */
function moreToCome({ childIds: { length } }: Agent, read: readonly Block[]): Block[] {
  if (read.filter(({ kind }) => kind === "result").length < 2) return [];
  return length > 0 ? [{ kind: "note", text: `[Flotilla] These are not all: ${length} more will follow.` }] : [];
}

function render(state: FleetState, reader: Agent, message: InboxMessage, share: number): string {
  switch (message.kind) {
    case "task":
      return message === reader.inbox.findLast(({ kind }) => kind === "task")
        ? message.text
        : `[Flotilla] You were stopped before you began this earlier task. The one after it is what counts now.\n${message.text}`;
    case "user":
      return reader.depth === 0 ? message.text : `Message from the user:\n${message.text}`;
    case "steer":
      return `Message from ${labelOf(agentOf(state, message.from))}, for whom you work:\n${message.text}`;
    case "note":
      return `[Flotilla] ${message.text}`;
    case "finding":
      return `[Flotilla] A finding from ${labelOf(agentOf(state, message.from))}:\n${quote(message.text)}`;
    case "question": {
      const asker = `${labelOf(agentOf(state, message.from))} is waiting for an answer, and no person is here`;
      return `[Flotilla] ${asker}. Answer with send_message to ${message.from}.\n${quote(message.text)}`;
    }
    case "result":
      return renderResult(state, message, share);
  }
}
