import { type ReactNode, type SubmitEvent, useState } from "react";
import type { KeyRequest, SetupStatus } from "../../api.ts";
import { api, failedWith } from "../net/api.ts";
import { Problem } from "../ui/notices.tsx";
import { useAction } from "../ui/use-action.ts";

export function KeyForm({
  providers,
  onSaved,
}: Pick<SetupStatus, "providers"> & { onSaved(status: SetupStatus): void }): ReactNode {
  const { run, problem, isBusy } = useAction();
  const [provider, setProvider] = useState(providers[0]);
  const [unanswered, setUnanswered] = useState<KeyRequest>();

  function save(request: KeyRequest): void {
    setUnanswered(undefined);
    void run(() =>
      api.post<SetupStatus>("/setup/key", request).then(onSaved, (error) => {
        if (failedWith(error, "key-failed")) setUnanswered(request);
        throw error;
      }),
    );
  }

  function submit(event: SubmitEvent<HTMLFormElement>): void {
    event.preventDefault();
    if (provider) save({ provider: provider.name, key: String(new FormData(event.currentTarget).get("key")) });
  }

  return (
    <form className="card stack way" onSubmit={submit}>
      <h2>Paste an API key</h2>
      <div className="way-fields">
        <label className="field">
          Provider
          <select className="input" onChange={({ target }) => setProvider(providers[target.selectedIndex])}>
            {providers.map(({ name, label, hasKey }) => (
              <option key={name}>{hasKey ? `${label} (has a key)` : label}</option>
            ))}
          </select>
        </label>
        <label className="field wide">
          Key
          <input className="input" name="key" type="password" autoComplete="off" required />
        </label>
        <button type="submit" className="button primary" disabled={isBusy}>
          {isBusy ? "Trying it…" : "Try and save"}
        </button>
      </div>
      <p className="muted small">Get one at {provider?.site}. It is tried with one short request.</p>
      <Problem text={problem} />
      {unanswered && (
        <div className="row">
          <button type="button" className="button" onClick={() => save({ ...unanswered, saveUnchecked: true })}>
            Save it anyway
          </button>
        </div>
      )}
    </form>
  );
}
