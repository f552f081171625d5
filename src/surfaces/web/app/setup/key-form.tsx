import { type ReactNode, type SubmitEvent, useState } from "react";
import type { KeyRequest, SetupStatus } from "../../api.ts";
import { TrialOutcome, useTrial } from "./trial.tsx";

export function KeyForm({
  providers,
  onSaved,
}: Pick<SetupStatus, "providers"> & { onSaved(status: SetupStatus): void }): ReactNode {
  const trial = useTrial();
  const [name, setName] = useState<string>();
  const [key, setKey] = useState("");
  const [wasTried, setTried] = useState(false);
  const provider = providers.find((each) => each.name === name) ?? providers[0];
  if (!provider) return null;

  function pick(next: string): void {
    setName(next);
    // A key that has been tried with one provider must not be one Enter away from another.
    if (wasTried) setKey("");
    setTried(false);
  }

  const submit = (event: SubmitEvent) => {
    event.preventDefault();
    setTried(true);
    trial.start({
      doing: `Trying the key with ${provider.label}`,
      path: "/setup/key",
      body: { provider: provider.name, key } satisfies KeyRequest,
      onAnswer(status: SetupStatus) {
        setKey("");
        onSaved(status);
      },
    });
  };

  return (
    <form className="card stack setup-card" onSubmit={submit} onChange={() => trial.reset()}>
      <h2>Paste an API key</h2>
      <div className="setup-fields">
        <label className="field">
          Provider
          <select className="input" value={provider.name} onChange={({ target }) => pick(target.value)}>
            {providers.map(({ name, label, hasKey }) => (
              <option key={name} value={name}>
                {hasKey ? `${label} (has a key)` : label}
              </option>
            ))}
          </select>
        </label>
        <label className="field wide">
          Key
          <input
            className="input"
            type="password"
            autoComplete="off"
            placeholder={provider.hasKey ? "Leave empty to use the one it has" : undefined}
            value={key}
            onChange={({ target }) => {
              setKey(target.value);
              setTried(false);
            }}
          />
        </label>
        <button type="submit" className="button primary" disabled={Boolean(trial.running)}>
          {provider.hasKey && !key.trim() ? `Use ${provider.label}` : "Try and save"}
        </button>
      </div>
      <p className="muted small">Get one at {provider.site}. It is tried with one short request.</p>
      <TrialOutcome trial={trial} />
    </form>
  );
}
