// Commands that the user types. Typing one is its approval, but a deny rule always wins.
import { describeJobState } from "../../display/index.ts";
import { mainOf, misuse, type Reply, refusal } from "../../protocol/index.ts";
import { oneLine, quote } from "../../text/index.ts";
import { objectionsToCommand, type SessionServices } from "../fleet/index.ts";
import { messageTo } from "../journal/index.ts";
import { roomForEach } from "../loop/index.ts";
import type { Jobs } from "../workspace/index.ts";

export function startForUser(
  services: SessionServices,
  command: string,
  background: boolean,
): ReturnType<Jobs["start"]> {
  const { workspaces, ledger } = services;
  const denial = objectionsToCommand(services, workspaces.permissions(), command).find(({ type }) => type === "deny");
  if (denial) throw refusal(denial.reason);
  return workspaces.jobs.start({ agent: ledger.state.mainId, command, background, sandboxPolicy: undefined });
}

export async function runForUser(services: SessionServices, command: string): Promise<Reply> {
  const { workspaces, ledger, agents } = services;
  if (!command.trim()) throw misuse("Put a command after the !, as in !git status.");
  const main = mainOf(ledger.state);
  const room = roomForEach(agents.configFor(main), 4);
  const { id, ended } = await startForUser(services, command, false);
  const tell = (end: Awaited<typeof ended>) => {
    const text = `The user ran ${oneLine(command, 300)} (${describeJobState({ end })}).`;
    const expansion = quote(workspaces.jobs.peek(id, room) || "(no output)");
    ledger.commit([messageTo(ledger.state.mainId, { kind: "note", text, expansion })]);
  };
  // The session may have closed meanwhile.
  ended.then(tell).catch(() => {});
  return { job: id };
}
