// Stands in for node-llama-cpp, and refuses what it refuses. A token is a word.
// The "weights" are GGUF and then JSON: replies by the @@name in the first user message, one for each step.
import { appendFileSync, readFileSync } from "node:fs";
import { setTimeout as sleep, setImmediate as tick } from "node:timers/promises";

const KEYWORDS = /^(type|description|const|enum|oneOf|properties|additionalProperties|items|\$ref|\$defs)$/;

function demand(condition, complaint) {
  if (!condition) throw new Error(complaint);
}

function checkSchema(schema) {
  for (const keyword of Object.keys(schema)) demand(KEYWORDS.test(keyword), `the grammar ignores ${keyword}`);
  demand(/type|const|enum|oneOf|\$ref/.test(Object.keys(schema)), "a schema without a type allows only null");
  const inner = [schema.oneOf ?? [], schema.items ?? [], Object.values({ ...schema.properties, ...schema.$defs })];
  inner.flat().forEach(checkSchema);
}

/** As the grammar would have it written: every property is there, and is null only where it may be. */
function written(value, schema) {
  if (schema.oneOf) {
    if (value !== undefined) return written(value, schema.oneOf[0]);
    if (schema.oneOf.some(({ type }) => type === "null")) return null;
  }
  demand(value !== undefined, "the grammar demands every property");
  if (schema.items) return value.map((item) => written(item, schema.items));
  if (!schema.properties || schema.additionalProperties) return value;
  return Object.fromEntries(Object.entries(schema.properties).map(([key, each]) => [key, written(value[key], each)]));
}

class Sequence {
  tokens = [];
  tokenMeter = { usedOutputTokens: 0 };
  constructor(context) {
    this.context = context;
  }
  get nextTokenIndex() {
    return this.tokens.length;
  }
  compareContextTokens(tokens) {
    const index = this.tokens.findIndex((token, at) => token !== tokens[at]);
    return { firstDifferentIndex: index < 0 ? this.tokens.length : index };
  }
  async adaptStateToTokens(tokens) {
    demand(!this.isBusy, "two requests share a sequence");
    this.tokens.length = this.compareContextTokens(tokens).firstDifferentIndex;
  }
  async evaluateWithoutGeneratingNewTokens(tokens) {
    demand(this.tokens.push(...tokens) < this.context.contextSize, "the context was shifted");
    await tick();
  }
}

export class LlamaChat {
  chatWrapper = {
    generateContextState: ({ chatHistory, availableFunctions }) => ({
      contextText: { tokenize: (tokenizer) => tokenizer(JSON.stringify([availableFunctions, chatHistory])) },
    }),
  };
  constructor({ contextSequence }) {
    this.sequence = contextSequence;
  }

  async generateResponse(history, options) {
    const { sequence } = this;
    const { context } = sequence;
    demand(!sequence.isBusy, "two requests share a sequence");
    for (const [at, { type }] of history.entries())
      demand(type !== "model" || history[at + 1]?.type !== "model", "a turn of the model is split");
    for (const { params } of Object.values(options.functions ?? {})) checkSchema(params);
    const name = /@@([a-z]+)/.exec(history[1].text)?.[1] ?? "main";
    const steps = context.script[name];
    const step = history.flatMap(({ response = [] }) => response).filter((part) => part.startsNewChunk).length;
    sequence.isBusy = true;
    context.note({ name, history, running: ++context.running });
    try {
      return await this.#play(steps[Math.min(step, steps.length - 1)], options);
    } finally {
      await tick();
      context.running--;
      sequence.isBusy = false;
    }
  }

  async #play({ thought, text = "", calls = [], company = 0, endless, fills }, options) {
    const { context, tokenMeter } = this.sequence;
    do {
      context.mostRunning = Math.max(context.mostRunning, context.running);
      options.signal.throwIfAborted();
      await tick();
    } while (endless || context.mostRunning < company);
    if (fills) options.contextShift.size(this.sequence);
    if (thought) options.onResponseChunk({ type: "segment", segmentType: "thought", text: thought });
    for (const word of text.match(/\S+\s*/g) ?? []) {
      tokenMeter.usedOutputTokens++;
      options.onResponseChunk({ text: word });
    }
    const functionCalls = calls.map(([functionName, input]) => {
      const params = written(input, options.functions[functionName].params);
      return { functionName, params, raw: [JSON.stringify(params)] };
    });
    return {
      fullResponse: [
        ...(thought ? [{ type: "segment", segmentType: "thought", text: thought, ended: true }] : []),
        text,
      ],
      functionCalls: calls.length > 0 ? functionCalls : undefined,
      metadata: { stopReason: calls.length > 0 ? "functionCalls" : "eogToken" },
    };
  }
}

export async function getLlama({ build, skipDownload, progressLogs, logger }) {
  demand(build === "never" && skipDownload, "llama.cpp would be compiled");
  demand(progressLogs === false && logger, "the package would write on the screen");
  return {
    cpuMathCores: 2,
    async loadModel({ modelPath, loadSignal }) {
      const note = (entry) => appendFileSync(`${modelPath}.log`, `${JSON.stringify(entry)}\n`);
      const {
        trainContextSize = 32_768,
        damaged,
        mostSequences = Infinity,
        loadsForever,
        ...script
      } = JSON.parse(readFileSync(modelPath, "utf8").slice(4));
      if (loadsForever) await sleep(600_000, undefined, { signal: loadSignal });
      if (damaged) logger("error", "tensor data is not within the file bounds");
      demand(!damaged, "Failed to load model");
      return {
        trainContextSize,
        tokenizer: (text) => text.split(/\W+/),
        dispose: async () => {},
        async createContext({ contextSize, sequences }) {
          demand(sequences <= mostSequences, "A context of this size is too large for the available VRAM");
          note({ contextSize, sequences });
          const context = { contextSize, script, note, running: 0, mostRunning: 0 };
          return {
            getSequence() {
              demand(sequences-- > 0, "No sequences left");
              return new Sequence(context);
            },
          };
        },
      };
    },
  };
}
