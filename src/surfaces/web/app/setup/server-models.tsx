import { Check } from "lucide-react";
import type { ReactNode } from "react";
import { formatCompact } from "../../../../text/index.ts";
import type { ModelRequest, ServerListing, SetupStatus } from "../../api.ts";
import { Problem } from "../ui/notices.tsx";
import { TrialOutcome, useTrial } from "./trial.tsx";

interface Props {
  server: ServerListing;
  /** The key that was typed to list the models. */
  typedKey?: string;
  /** Says where to enter a key. */
  keyHint: string;
  /** The model of new chats. */
  inUse: string | null;
  onSaved(status: SetupStatus): void;
}

/** A server's models to choose from, or why it lists none. */
export function ServerModels({ server, typedKey, keyHint, inUse, onSaved }: Props): ReactNode {
  const trial = useTrial();
  const { name, url, models, needsKey, isKeyRefused, problem } = server;
  if (needsKey) return <Problem text={`${isKeyRefused ? "It refused the key." : "It needs a key."} ${keyHint}`} />;
  if (problem) return <p className="muted small">Not available: {problem}.</p>;
  if (models.length === 0) return <p className="muted small">It has no model. Load one, and look again.</p>;

  const choose = (model: string) =>
    trial.start({
      doing: `Loading ${model} and trying it, which can take a few minutes`,
      path: "/setup/model",
      body: { name, url, model, key: typedKey } satisfies ModelRequest,
      onAnswer: onSaved,
    });

  return (
    <>
      <div className="row">
        {models.map(({ id, contextWindow }) => (
          <button
            key={id}
            type="button"
            className="button"
            aria-current={inUse === `${name}/${id}`}
            disabled={Boolean(trial.running)}
            onClick={() => choose(id)}
          >
            {inUse === `${name}/${id}` && <Check />}
            <span className="clip">{id}</span>
            {contextWindow && <span className="muted">{formatCompact(contextWindow)} context</span>}
          </button>
        ))}
      </div>
      <TrialOutcome trial={trial} />
    </>
  );
}
