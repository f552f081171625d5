// The part of node-llama-cpp that Flotilla uses. The package is no dependency, so its own types are out of reach.
import type { Json, JsonSchema } from "../../protocol/index.ts";

export interface LlamaPackage {
  getLlama(options: {
    build: "never";
    skipDownload: true;
    progressLogs: false;
    logLevel: "error";
    logger(level: string, message: string): void;
  }): Promise<Llama>;
  LlamaChat: new (options: { contextSequence: Sequence }) => Chat;
}

export interface Llama {
  maxThreads: number;
  readonly cpuMathCores: number;
  loadModel(options: {
    modelPath: string;
    gpuLayers: { fitContext: { contextSize: number } };
    loadSignal?: AbortSignal;
  }): Promise<Weights>;
}

export interface Weights {
  readonly trainContextSize: number;
  readonly tokenizer: unknown;
  createContext(options: { contextSize: number; sequences: number }): Promise<{ getSequence(): Sequence }>;
  dispose(): Promise<void>;
}

export interface Sequence {
  /** How many tokens it holds. */
  readonly nextTokenIndex: number;
  readonly tokenMeter: { readonly usedOutputTokens: number };
  compareContextTokens(tokens: number[]): { firstDifferentIndex: number };
  adaptStateToTokens(tokens: number[], allowShift: false): Promise<void>;
  evaluateWithoutGeneratingNewTokens(tokens: number[]): Promise<void>;
}

export interface Segment {
  type: "segment";
  segmentType: "thought" | "comment";
  text: string;
  ended: boolean;
}

export interface FunctionCall {
  type: "functionCall";
  name: string;
  params: object;
  result: string;
  rawCall?: Json;
  startsNewChunk: boolean;
}

export type HistoryItem =
  { type: "system" | "user"; text: string } | { type: "model"; response: (string | Segment | FunctionCall)[] };

export type Functions = Record<string, { description: string; params: JsonSchema }>;

interface Generation {
  functions?: Functions;
  signal: AbortSignal;
  maxTokens: number;
  budgets: { thoughtTokens: number };
  temperature: number;
  topK: number;
  topP: number;
  repeatPenalty: false;
  contextShift: { size(): number };
  onResponseChunk(chunk: { segmentType?: Segment["segmentType"]; text: string }): void;
  onFunctionCallParamsChunk(chunk: { paramsChunk: string }): void;
}

export interface ChatResponse {
  fullResponse: (string | Segment)[];
  functionCalls?: { functionName: string; params: unknown; raw: Json }[];
  metadata: { stopReason: string };
}

export interface Chat {
  readonly sequence: Sequence;
  readonly chatWrapper: {
    generateContextState(options: { chatHistory: HistoryItem[]; availableFunctions?: Functions }): {
      contextText: { tokenize(tokenizer: unknown): number[] };
    };
  };
  generateResponse(history: HistoryItem[], options: Generation): Promise<ChatResponse>;
}
