// Ways to watch and hold a fleet that `openFleet` has opened.

import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { AgentReport, ScriptedReply, Session, Status } from "flotilla-agents";
import { expect, onTestFinished, vi } from "vitest";
import { stored } from "./journal.ts";
import { call, count } from "./library.ts";

/** A request that is never answered. */
export const hang = () => new Promise<ScriptedReply>(() => {});

export function fail(): never {
  throw new Error("the model broke");
}

/** A harmless step. */
export const look = call("list_dir");

/** A step that is new each time, so that it is never taken for a loop. */
export const busywork = ({ step }: { step: number }) => call("search_files", { pattern: `needle${step}` });

export const write = (path: string, content = "text") => call("create_file", { path, content });

export const eventually = (check: () => unknown) => vi.waitFor(check, { interval: 5, timeout: 10_000 });

export function agentIn(session: Session, ref: string): AgentReport {
  const agent = session.report().agents.find((each) => each.ref === ref);
  if (!agent) throw new Error(`the session has no ${ref}`);
  return agent;
}

export const statusesIn = (session: Session) => session.report().agents.map(({ status }) => status);

/** Waits until the sub-agents, oldest first, stand like this. */
export const reach = (session: Session, ...statuses: Status[]) =>
  eventually(() => expect(statusesIn(session)).toEqual(statuses));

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

/** Time goes on as usual, and the function that this returns skips minutes of it. Call it before opening a session. */
export function skippableClock() {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "Date"], shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  return (minutes: number) => vi.advanceTimersByTimeAsync(minutes * 60_000);
}

/** The settings of a provider that is there to be named. It turns every request down. */
export async function idleProvider() {
  const server = createServer((_, response) => response.writeHead(401).end()).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  return { type: "openai-compatible", baseUrl: `http://127.0.0.1:${port}/v1` } as const;
}
