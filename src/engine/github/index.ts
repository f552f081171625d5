// Reads repositories through GitHub's API. A session has one client, so its fleet shares answers and rate limits.
import { type Address, checkedRef, parseAddress, type RepoPath } from "./address.ts";
import { Api, type GitHubSettings, type RequestContext } from "./api.ts";
import { fileAt, type TextFile } from "./file.ts";
import { mapOf } from "./map.ts";
import { Repositories } from "./repositories.ts";

export { cleanPath, nameOf } from "./address.ts";
export type { TextFile } from "./file.ts";
export { formatSize } from "./outline.ts";

export class GitHub {
  readonly #client: { api: Api; repositories: Repositories };

  constructor(settings: GitHubSettings) {
    const api = new Api(settings);
    this.#client = { api, repositories: new Repositories(api) };
  }

  parse(repo: string): Address {
    return parseAddress(repo, new URL(this.#client.api.baseUrl).hostname);
  }

  locate(address: Address, ref: string | undefined, context: RequestContext): Promise<RepoPath> {
    return this.#client.repositories.locate(address, checkedRef(ref), context);
  }

  map(target: RepoPath, context: RequestContext & { room: number }): Promise<string> {
    return mapOf(this.#client, target, context);
  }

  read(target: RepoPath, context: RequestContext): Promise<TextFile> {
    return fileAt(this.#client, target, context);
  }
}
