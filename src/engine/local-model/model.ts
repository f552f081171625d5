// A GGUF file as a model. Nothing is loaded before its first request.
import pLimit, { type LimitFunction } from "p-limit";
import { oneLine } from "../../text/index.ts";
import { messageOf, unlessAborted } from "../../util/index.ts";
import {
  Limiter,
  type Model,
  ModelError,
  type ModelLimits,
  type WireReply,
  type WireRequest,
} from "../models/index.ts";
import { type Engine, type EngineSettings, loadEngine } from "./engine.ts";
import { DEFAULT_CAPACITY } from "./requirements.ts";

// Sessions in one process share the weights, and so the sequences.
const shared = new Map<string, Runner>();

export function localModel(name: string, given: ModelLimits & { home: string; file: string }): Model {
  const {
    home,
    file,
    contextWindow = DEFAULT_CAPACITY.contextWindow,
    maxRequests = DEFAULT_CAPACITY.maxRequests,
  } = given;
  const settings = { home, file, contextWindow, maxRequests };
  const key = JSON.stringify(settings);
  const runner = shared.get(key) ?? new Runner(settings);
  shared.set(key, runner);
  const model: Model = {
    name,
    contextWindow,
    maxOutputTokens: given.maxOutputTokens,
    quirks: new Set(),
    costOf: () => 0,
    limiter: runner.limiter,
    async send(request) {
      try {
        const engine = await runner.engineFor(request);
        model.contextWindow = Math.min(model.contextWindow, engine.contextSize);
        return await runner.generate(engine, request);
      } catch (error) {
        if (request.signal.aborted || error instanceof ModelError) throw error;
        throw new ModelError("invalid", oneLine(messageOf(error), 600).replace(/\.$/, ""));
      }
    },
  };
  return model;
}

class Runner {
  readonly limiter: Limiter;
  readonly #settings: EngineSettings;
  // The limiter lets the next request in as soon as one is cancelled, which is before its sequence has stopped.
  readonly #slots: LimitFunction;
  #engine?: Engine;
  #load?: { engine: Promise<Engine>; stop: AbortController };
  #waiting = 0;

  constructor(settings: EngineSettings) {
    this.limiter = new Limiter(settings.maxRequests);
    this.#settings = settings;
    this.#slots = pLimit(settings.maxRequests);
  }

  /** A load that nobody waits for any more is given up, since it would keep the process from ending. */
  async engineFor({ signal, onActivity }: WireRequest): Promise<Engine> {
    if (this.#engine) return this.#engine;
    onActivity("loading the model");
    const stop = new AbortController();
    this.#load ??= { engine: loadEngine(this.#settings, stop.signal), stop };
    this.#waiting++;
    try {
      this.#engine = await unlessAborted(this.#load.engine, signal);
      return this.#engine;
    } finally {
      if (--this.#waiting === 0 && !this.#engine) {
        this.#load?.stop.abort();
        this.#load = undefined;
      }
    }
  }

  async generate(engine: Engine, request: WireRequest): Promise<WireReply> {
    const { generate } = await import("./generate.ts");
    return this.#slots(generate, engine, request);
  }
}
