import { type ReactNode, type SubmitEvent, useState } from "react";
import { formatCompact } from "../../../../text/index.ts";
import type { ServerListing, ServersFound, ServersRequest, SetupStatus } from "../../api.ts";
import { api } from "../net/api.ts";
import { Problem } from "../ui/notices.tsx";
import { useAction } from "../ui/use-action.ts";

export function ServerFinder({
  usual,
  onSaved,
}: {
  usual: SetupStatus["servers"];
  onSaved(status: SetupStatus): void;
}): ReactNode {
  const { run, problem, isBusy } = useAction();
  const [found, setFound] = useState<ServersFound & ServersRequest>();

  function search(event: SubmitEvent<HTMLFormElement>): void {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    const [url, key] = ["url", "key"].map((name) => String(form.get(name)).trim() || undefined);
    const request = url ? { url, key } : {};
    void run(async () => setFound({ ...request, ...(await api.post<ServersFound>("/setup/servers", request)) }));
  }

  const choose = (url: string, model: string) =>
    run(async () => onSaved(await api.post<SetupStatus>("/setup/model", { url, model, key: found?.key })));

  return (
    <form className="card stack way" onSubmit={search}>
      <h2>Use a local server</h2>
      <div className="way-fields">
        <label className="field wide">
          URL, if not the usual
          <input className="input" name="url" placeholder="http://127.0.0.1:8000/v1" autoCapitalize="none" />
        </label>
        <label className="field">
          Its key, if any
          <input className="input" name="key" type="password" autoComplete="off" />
        </label>
        <button type="submit" className="button" disabled={isBusy}>
          {isBusy ? "Asking…" : "Find models"}
        </button>
      </div>
      <p className="muted small">With no URL, it looks for {usual.map(({ label }) => label).join(", ")}.</p>
      <Problem text={problem} />
      {found?.servers.map((server) => (
        <section key={server.url} className="found-server" aria-label={server.label}>
          <h3>
            {server.label} <code className="muted">{server.url}</code>
          </h3>
          {server.models.length === 0 && <p className="muted small">{whyNone(server)}</p>}
          <div className="row">
            {server.models.map(({ id, contextWindow }) => (
              <button
                key={id}
                type="button"
                className="button"
                disabled={isBusy}
                onClick={() => choose(server.url, id)}
              >
                <span className="clip">{id}</span>
                {contextWindow && <span className="muted">{formatCompact(contextWindow)} context</span>}
              </button>
            ))}
          </div>
        </section>
      ))}
    </form>
  );
}

function whyNone({ needsKey, problem }: ServerListing): string {
  if (needsKey) return "It needs a key. Give its URL and key above.";
  return problem ? `Not available: ${problem}.` : "It has no model. Load one, and look again.";
}
