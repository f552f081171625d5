interface Turn {
  exclusive: boolean;
  done: Promise<unknown>;
}

/** Reader-writer locks by path. Turns are taken in order of arrival, so no writer starves and none can deadlock. */
export class PathLocks {
  readonly #turns = new Map<string, Set<Turn>>();

  read<Result>(path: string, work: () => Result | Promise<Result>): Promise<Result> {
    return this.#take([path], false, work);
  }

  write<Result>(paths: readonly string[], work: () => Result | Promise<Result>): Promise<Result> {
    return this.#take(paths, true, work);
  }

  async #take<Result>(
    paths: readonly string[],
    exclusive: boolean,
    work: () => Result | Promise<Result>,
  ): Promise<Result> {
    const ahead = paths
      .flatMap((path) => [...(this.#turns.get(path) ?? [])])
      .filter((turn) => exclusive || turn.exclusive);
    const done = Promise.allSettled(ahead.map((turn) => turn.done)).then(work);
    const turn = { exclusive, done };
    for (const path of paths) this.#turns.set(path, (this.#turns.get(path) ?? new Set()).add(turn));
    try {
      return await done;
    } finally {
      for (const path of paths) {
        this.#turns.get(path)?.delete(turn);
        if (this.#turns.get(path)?.size === 0) this.#turns.delete(path);
      }
    }
  }
}
