// The model's side of a long chat.
import { calling, saying, textFrom } from "../server/script.mjs";
import { answerFor, CALLS_PER_TURN, notePath, section, turnNamedIn } from "./workload.mjs";

export function reviewing(messages) {
  const thisTurn = messages.slice(messages.findLastIndex(({ role }) => role === "user"));
  const turn = turnNamedIn(textFrom("user", thisTurn));
  if (turn === undefined) throw new Error("This request is not part of the workload");

  const call = thisTurn.filter(({ role }) => role === "tool").length;
  const text = section(messages.length);
  if (call === CALLS_PER_TURN) return saying([text, answerFor(turn)]);
  const reply = calling([{ id: `call_${turn}_${call}`, name: "read_file", input: { path: notePath(call) } }]);
  return { ...reply, deltas: [{ content: text }, ...reply.deltas] };
}
