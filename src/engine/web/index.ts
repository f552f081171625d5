export interface WebSettings {
  search: { provider?: "searxng" | "tavily" | "brave" | "exa"; baseUrl?: string; apiKey?: string };
  fetch: { allowHosts?: string[] };
}
export class Web {
  readonly settings: WebSettings;
  constructor(settings: WebSettings) {
    this.settings = settings;
  }
  async close(): Promise<void> {}
}
