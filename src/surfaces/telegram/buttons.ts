// What a button does.
import { agentOf, failuresOf, isLive, refusal, runNumbered, runOf } from "../../protocol/index.ts";
import type { UpdateContext } from "./chat.ts";
import { runCommand } from "./commands.ts";
import { renderReply, renderResult } from "./render.ts";

/** Resolves with what to show over the chat for a moment. */
export async function handleButton(context: UpdateContext, data: string): Promise<string | undefined> {
  const { chat, commit } = context;
  const [key, index] = data.split(":");
  const sent = chat.record.sent.find((each) => each.key === key);
  const action = sent?.actions[Number(index)];
  if (!sent || !action) throw refusal("That button has been used, or is too old.");
  chat.checkSession(sent);
  const view = await chat.view();
  const { state } = view;
  switch (action.type) {
    case "answer":
      if (!state.questions[action.question])
        throw refusal(
          state.answers[action.question]
            ? `Already answered: ${state.answers[action.question]}`
            : "That question has closed.",
        );
      await chat.request(action);
      return `Answered: ${action.text}`;
    case "input":
    case "cancel":
      // An old "Yes, reset" must not work twice.
      sent.actions = [];
      if (action.type === "cancel") return "Nothing was changed.";
      return void (await runCommand(context, action.text));
    case "retry":
      commit();
      return void (await chat.request({ type: "continue", retry: true }));
    case "read": {
      const agent = agentOf(state, action.agent);
      if (agent.map)
        return void (await runCommand(
          context,
          `/map items ${agent.ref}${failuresOf(agent.map) > 0 ? " failures" : ""}`,
        ));
      return void chat.outbox.add(renderResult(view, agent, runNumbered(agent, action.run)));
    }
    case "resume": {
      const agent = agentOf(state, action.agent);
      if (isLive(agent) || runOf(agent).number !== action.run) throw refusal(`${agent.ref} has already been resumed.`);
      commit();
      const reply =
        runOf(agent).status === "completed"
          ? { text: `Reply to this message with what ${agent.ref} should do next.` }
          : await chat.request({ type: "input", text: `/agents resume ${agent.ref}` });
      return void chat.outbox.add(renderReply(reply, state.sessionId, agent.id));
    }
  }
}
