// What GitHub knows of a repository: its current name, its default branch and its refs.
import * as z from "zod";
import { refusal } from "../../protocol/index.ts";
import { isIn } from "../../util/index.ts";
import { type Address, encodePath, type RepoPath } from "./address.ts";
import { type Api, hasStatus, type RequestContext } from "./api.ts";

export interface Repository {
  full_name: string;
  default_branch: string;
  description?: string | null;
  language?: string | null;
  archived?: boolean;
}

const REPOSITORY: z.ZodType<Repository> = z.object({
  full_name: z.string().regex(/^[\w-]+\/[\w.-]+$/),
  default_branch: z.string(),
  description: z.string().nullish(),
  language: z.string().nullish(),
  archived: z.boolean().optional(),
});
const REFS = z.array(z.object({ ref: z.string() }));

export class Repositories {
  readonly #api: Api;
  /** By the name that was asked for, in lower case. An old name costs a redirect on every request. */
  readonly #currentNames = new Map<string, string>();

  constructor(api: Api) {
    this.#api = api;
  }

  async about(repo: string, context: RequestContext): Promise<Repository> {
    try {
      const about = await this.#api.json(`/repos/${repo}`, REPOSITORY, context);
      this.#currentNames.set(repo.toLowerCase(), about.full_name);
      return about;
    } catch (error) {
      if (!hasStatus(error, 404)) throw error;
      throw refusal(`GitHub shows no repository ${repo}. Check the name. If it is private, ${this.#api.tokenAdvice}.`);
    }
  }

  routeTo(repo: string): string {
    return `/repos/${this.#currentNames.get(repo.toLowerCase()) ?? repo}`;
  }

  /** `ref` wins over one in the address. */
  async locate(address: Address, ref: string | undefined, context: RequestContext): Promise<RepoPath> {
    const { repo, path } = address;
    if (!address.startsWithRef) return { repo, path, ref: ref ?? address.ref };
    const leading = ref && isIn(ref, path) ? ref : await this.#refThatStarts(address, context);
    return { repo, path: path.slice(leading.length + 1), ref: ref ?? leading };
  }

  async #refThatStarts({ repo, path }: Address, context: RequestContext): Promise<string> {
    const [first = ""] = path.split("/");
    if (first === path || /^(HEAD|[\da-f]{40})$/.test(first)) return first;
    const { default_branch } = await this.about(repo, context);
    if (isIn(default_branch, path)) return default_branch;
    for (const kind of ["heads", "tags"]) {
      const route = `${this.routeTo(repo)}/git/matching-refs/${kind}/${encodePath(first)}`;
      const names = (await this.#api.json(route, REFS, context)).map(({ ref }) => ref.slice(`refs/${kind}/`.length));
      // Git has no a/b beside a, so at most one fits.
      const found = names.find((name) => isIn(name, path));
      if (found) return found;
    }
    return first;
  }
}

export const noSuchRef = ({ repo, ref }: RepoPath): Error =>
  refusal(`${repo} has no branch, tag or commit called ${ref}. Leave ref out for the default branch.`);
