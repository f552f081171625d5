import { type ReactNode, type SubmitEvent, useState } from "react";
import type { ServersFound, ServersRequest, SetupStatus } from "../../api.ts";
import { reveal } from "../ui/reveal.ts";
import { ServerModels } from "./server-models.tsx";
import { TrialOutcome, useTrial } from "./trial.tsx";

export function ServerFinder({
  status,
  onSaved,
}: {
  status: SetupStatus;
  onSaved(status: SetupStatus): void;
}): ReactNode {
  const trial = useTrial();
  const [found, setFound] = useState<ServersFound & ServersRequest>();

  function search(event: SubmitEvent<HTMLFormElement>): void {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    const [url, key] = ["url", "key"].map((name) => String(form.get(name)).trim() || undefined);
    setFound(undefined);
    if (key && !url) trial.reset("Enter the server's URL too, so that the key goes to no other server.");
    else
      trial.start({
        doing: "Looking for models",
        path: "/setup/servers",
        body: { url, key } satisfies ServersRequest,
        onAnswer: (answer: ServersFound) => setFound({ key, ...answer }),
      });
  }

  function withdraw(): void {
    trial.reset();
    // A server that wants a key stays, so that its URL can be copied.
    setFound((last) => last && { servers: last.servers.filter(({ needsKey }) => needsKey) });
  }

  return (
    <form className="card stack setup-card" onSubmit={search} onChange={withdraw}>
      <h2>Use a local server</h2>
      <div className="setup-fields">
        <label className="field wide">
          URL, if not the usual
          <input className="input" name="url" placeholder="http://127.0.0.1:8000/v1" autoCapitalize="none" />
        </label>
        <label className="field">
          Its key, if any
          <input className="input" name="key" type="password" autoComplete="off" />
        </label>
        <button type="submit" className="button" disabled={Boolean(trial.running)}>
          Find models
        </button>
      </div>
      <p className="muted small">With no URL, it looks for {status.servers.map(({ label }) => label).join(", ")}.</p>
      <TrialOutcome trial={trial} />
      {found && found.servers.length > 0 && (
        <div ref={reveal} className="outcome stack">
          {found.servers.map((server) => (
            <section key={server.name} className="found-server" aria-label={server.label}>
              <h3>
                {server.label} <code className="muted">{server.url}</code>
              </h3>
              <ServerModels
                server={server}
                typedKey={found.key}
                keyHint="Enter its URL and the right key above."
                inUse={status.model}
                onSaved={onSaved}
              />
            </section>
          ))}
        </div>
      )}
    </form>
  );
}
