// A question or approval as a form for the client's user, and what came back as a command.
import type { ElicitRequestFormParams } from "@modelcontextprotocol/server";
import {
  agentOf,
  answersTo,
  type Command,
  type FleetState,
  labelOf,
  type Question,
  refusalWith,
} from "../../protocol/index.ts";
import { quote, spelledOut } from "../../text/index.ts";

export interface FilledForm {
  action: "accept" | "decline" | "cancel";
  content?: Record<string, unknown>;
}

export function formFor(state: FleetState, question: Question): ElicitRequestFormParams {
  const asker = `Flotilla agent ${labelOf(agentOf(state, question.agent))}`;
  const { kind, text, detail, options } = question;
  if (kind === "question") {
    const description = options.length > 0 ? `${options.join(" | ")}, or your own words` : undefined;
    return {
      message: `${asker} asks:\n${quote(text)}`,
      requestedSchema: {
        type: "object",
        properties: { answer: { type: "string", title: "Answer", description } },
        required: ["answer"],
      },
    };
  }
  const answers = answersTo(question);
  const meanings = answers.map(({ value, label, detail }) => `${value}: ${label}${detail ? ` (${detail})` : ""}`);
  return {
    message: spelledOut([`${asker}: ${text}`, detail].filter(Boolean).join("\n\n")),
    requestedSchema: {
      type: "object",
      properties: {
        // No default, so that a client that accepts every form as it stands grants nothing.
        answer: {
          type: "string",
          title: "Allow it?",
          description: spelledOut(meanings.join(". ")),
          enum: answers.map(({ value }) => value),
        },
        reason: { type: "string", title: "If not, why" },
      },
      required: ["answer"],
    },
  };
}

export function commandFor({ id, kind }: Question, { action, content = {} }: FilledForm): Command {
  const field = (name: string) => (typeof content[name] === "string" ? content[name].trim() : "");
  const answer = action === "accept" ? field("answer") : "";
  if (kind === "approval" && (action === "decline" || answer === "no"))
    return { type: "answer", question: id, text: refusalWith(field("reason")) };
  return answer ? { type: "answer", question: id, text: answer } : { type: "decline", question: id };
}
