export class GitHub {
  readonly settings: { baseUrl?: string; token?: string };
  constructor(settings: { baseUrl?: string; token?: string }) {
    this.settings = settings;
  }
}
