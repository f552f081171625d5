// Lays out the chat's parts on the screen.
import { agentOf, isLive, liveAgents, runOf } from "../../../protocol/index.ts";
import type { PromptProps } from "../controls/prompt.ts";
import { wrapTable } from "../tty/lines.ts";
import type { Size } from "../tty/renderer.ts";
import type { Component } from "../tty/screen.ts";
import { accent, attention, bad, dim, SPINNER_MS } from "../tty/style.ts";
import type { Chat } from "./chat.ts";
import { drawProgress, drawStatus } from "./status.ts";

const NO_HISTORY: readonly string[] = [];
const MAX_FLASH_LINES = 16;
/** On a screen too short for both, a question has this many lines before the fleet list has any. */
const MIN_QUESTION_LINES = 14;

export function drawChat(chat: Chat, size: Size): ReturnType<Component["draw"]> {
  const { session, viewer, table, page, fleet, questions } = chat;
  const footer = [...chat.shell.draw(size.width, size.height / 2), ...drawFooter(chat, size)];
  const isActive = liveAgents(session.view.state).some((agent) => runOf(agent).status === "running");
  const staleInMs = Math.min(isActive ? SPINNER_MS : Infinity, fleet.staleInMs, questions.staleInMs);
  const rest = { width: size.width, height: Math.max(1, size.height - footer.length) };
  if (viewer) return { history: NO_HISTORY, live: [...viewer.draw(rest), ...footer], usesAltScreen: true, staleInMs };
  if (table) {
    const drawn = table.draw(rest);
    const live = [...drawn.lines, ...footer];
    return { history: NO_HISTORY, live, usesAltScreen: true, staleInMs: Math.min(staleInMs, drawn.staleInMs) };
  }
  return { history: page.settled(size.width), live: [...page.live(rest), ...footer], staleInMs };
}

function drawFooter(chat: Chat, size: Size): string[] {
  const { session, picker, prompt, fleet, questions, viewer, agent } = chat;
  const { width, height } = size;
  const status = session.view.overview ? [drawStatus(session.view, session.view.overview, width)] : [];
  if (picker) return ["", ...picker.draw(size), ...status];
  if (chat.table && !viewer) return drawTableFooter(chat, size, status);

  const editor = [...drawFlash(chat, width), ...prompt.draw(width, promptProps(chat))];
  const isAsked = questions.shown !== undefined;
  const list = fleet.draw(size, { viewed: viewer?.agent.item?.map ?? viewer?.agent.id, isDownTaken: isAsked });
  const below = prompt.isCompleting ? [] : [...status, ...list];
  const room = height - editor.length - (viewer ? 3 : 0);
  const isTight = isAsked && room - below.length < MIN_QUESTION_LINES && !fleet.hasFocus;
  const kept = isTight ? below.slice(0, 1) : below;
  const question = questions.draw({ width, height: room - kept.length }, prompt.isEmpty && !fleet.hasFocus);
  const hints = viewer || chat.shell.canStop ? [] : ["Esc interrupts"];
  const progress = drawProgress(viewer?.view ?? session.view, agent, hints, width);
  return [...(question.length > 0 ? question : progress.length > 0 ? progress : [""]), ...editor, ...kept];
}

/** The table has the keyboard, so the prompt shows only once there is a use for it. */
function drawTableFooter(chat: Chat, { width, height }: Size, status: string[]): string[] {
  const { prompt, questions, recipient } = chat;
  const editor = [
    ...drawFlash(chat, width),
    ...(!prompt.isEmpty || recipient ? prompt.draw(width, promptProps(chat)) : []),
  ];
  const below = [...editor, ...(prompt.isCompleting ? [] : status)];
  const room = Math.max(MIN_QUESTION_LINES, Math.floor(height / 2));
  return [...questions.draw({ width, height: Math.min(room, height - below.length - 1) }, prompt.isEmpty), ...below];
}

function drawFlash({ flash }: Chat, width: number): string[] {
  const lines = wrapTable(flash?.text ?? "", width - 2).slice(0, MAX_FLASH_LINES);
  return lines.map((line, index) => (flash?.isError ? bad((index === 0 ? "✗ " : "  ") + line) : `  ${line}`));
}

function promptProps({ session, fleet, recipient, agent, isSteering, isShellLine }: Chat): PromptProps {
  const hasFocus = !fleet.hasFocus;
  if (recipient) {
    const { ref } = agentOf(session.view.state, recipient.agent);
    const isWhy = recipient.kind === "approval";
    const title = isWhy ? `No to ${ref}, because` : `Answer to ${ref}`;
    return { hasFocus, style: attention, title, placeholder: isWhy ? "" : "Type an answer of your own" };
  }
  if (isShellLine)
    return { hasFocus, style: attention, title: "Shell: runs at once, and the main agent sees it", placeholder: "" };
  if (!isSteering) return { hasFocus, style: dim, placeholder: "" };
  const { ref, item } = agent;
  const retry = agent.runs.at(-1)?.status === "completed" ? "" : `/agents resume ${ref} runs it again`;
  return isLive(agent)
    ? { hasFocus, style: accent, title: `Steer ${ref}`, placeholder: "It reads this before its next request" }
    : {
        hasFocus,
        style: dim,
        title: `${ref} has ended`,
        placeholder: item ? retry : `/agents resume ${ref} <message> gives it more to do`,
      };
}
