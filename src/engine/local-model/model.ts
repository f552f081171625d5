// A GGUF file as a model. Nothing is loaded before its first request.

import pLimit from "p-limit";
import { messageOf, oneLine, unlessAborted } from "../../protocol/index.ts";
import { Limiter, type Model, ModelError, type Wire } from "../models/index.ts";
import { type Engine, type EngineSettings, loadEngine } from "./engine.ts";
import { DEFAULT_SHAPE, type Shape } from "./needs.ts";

// Sessions in one process share the weights, and so the sequences.
const shared = new Map<string, Pick<Model, "limiter" | "send">>();

export function localModel(name: string, given: Partial<Shape> & { home: string; file: string }): Model {
  const { home, file, contextWindow = DEFAULT_SHAPE.contextWindow, maxRequests = DEFAULT_SHAPE.maxRequests } = given;
  const settings = { home, file, contextWindow, maxRequests };
  const key = JSON.stringify(settings);
  const running = shared.get(key) ?? { limiter: new Limiter(maxRequests), send: wireFor(settings) };
  shared.set(key, running);
  return { name, contextWindow, costOf: () => 0, ...running };
}

function wireFor(settings: EngineSettings): Wire {
  let loading: Promise<Engine> | undefined;
  // The limiter lets the next request in as soon as one is cancelled, which is before its sequence has stopped.
  const inTurn = pLimit(settings.maxRequests);
  return async (request) => {
    try {
      loading ??= loadEngine(settings).catch((error) => {
        loading = undefined;
        throw error;
      });
      const engine = await unlessAborted(loading, request.signal);
      const { generate } = await import("./generate.ts");
      return await inTurn(generate, engine, request);
    } catch (error) {
      if (request.signal.aborted || error instanceof ModelError) throw error;
      throw new ModelError("invalid", oneLine(messageOf(error), 600).replace(/\.$/, ""));
    }
  };
}
