// Ways to watch and hold a fleet that `openFleet` has opened.

import type { AgentReport, Session, Status } from "flotilla-agents";
import { expect } from "vitest";
import { serveHttp } from "./http.ts";
import { stored } from "./journal.ts";
import { call, count } from "./library.ts";

export function fail(): never {
  throw new Error("the model broke");
}

/** A harmless step. */
export const look = call("list_dir");

/** A step that is new each time, so that it is never taken for a loop. */
export const busywork = ({ step }: { step: number }) => call("search_files", { pattern: `needle${step}` });

export const write = (path: string, content = "text") => call("create_file", { path, content });

export function agentIn(session: Session, ref: string): AgentReport {
  const agent = session.report().agents.find((each) => each.ref === ref);
  if (!agent) throw new Error(`the session has no ${ref}`);
  return agent;
}

export const statusesIn = (session: Session) => session.report().agents.map(({ status }) => status);

/** Waits until the sub-agents, oldest first, stand like this. */
export const reach = (session: Session, ...statuses: Status[]) =>
  expect.poll(() => statusesIn(session)).toEqual(statuses);

export const resultsOf = (ref: string, heard: string) => count(`\n${heard}`, `\n[Flotilla] Result of ${ref} `);

/** The most sub-agents that ever ran at once. */
export function peakOf(home: string): number {
  const subagents = new Set<string>();
  const running = new Set<string>();
  let peak = 0;
  for (const event of stored(home)) {
    if (event.type === "run_started" && event.spec.parent) subagents.add(event.agent);
    if (event.type === "session_recovered") running.clear();
    if (event.type !== "status_changed" && event.type !== "run_ended") continue;
    if (event.status === "running" && subagents.has(event.agent)) running.add(event.agent);
    else running.delete(event.agent);
    peak = Math.max(peak, running.size);
  }
  return peak;
}

/** Sends a message to a main agent that may never settle. */
export const begin = (session: Session, text = "go") => void session.send(text).catch(() => {});

/** The settings of a provider that is there to be named. It turns every request down. */
export async function idleProvider() {
  const { url } = await serveHttp((_, response) => response.writeHead(401).end());
  return { type: "openai-compatible", baseUrl: `${url}/v1` } as const;
}
