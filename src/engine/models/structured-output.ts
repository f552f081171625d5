// What a session has learned of the output schemas that one model takes.
import type { JsonSchema } from "../../protocol/index.ts";
import { ModelError } from "./errors.ts";
import { WarmUp } from "./warm-up.ts";

export class StructuredOutput {
  readonly #suits: (schema: JsonSchema) => boolean;
  readonly #trials = new Map<string, SchemaTrial | undefined>();

  constructor(suits: (schema: JsonSchema) => boolean) {
    this.#suits = suits;
  }

  /** Undefined for a schema that the provider is known not to take. Requests with equal schemas share one trial. */
  trialOf({ $schema, ...schema }: JsonSchema): SchemaTrial | undefined {
    const key = JSON.stringify(schema);
    if (!this.#trials.has(key)) this.#trials.set(key, this.#suits(schema) ? new SchemaTrial(schema) : undefined);
    return this.#trials.get(key);
  }
}

export class SchemaTrial {
  readonly schema: JsonSchema;
  verdict?: "accepted" | "refused";
  readonly #first = new WarmUp();

  constructor(schema: JsonSchema) {
    this.schema = schema;
  }

  /** The first request goes alone, so that a refusal costs a fleet one request. The result is as that of a `WarmUp`. */
  async enter(): Promise<(() => void) | undefined> {
    return this.verdict ? undefined : this.#first.enter("");
  }

  /** A server may not say what it refuses, as in Gemini's "invalid argument". An untried schema is then the suspect. */
  suspect(error: ModelError): ModelError {
    if (!error.details.isUnexplained || this.verdict === "accepted") return error;
    return new ModelError(error.class, error.message, { repair: { type: "schema" } });
  }
}
