import { useLayoutEffect, useReducer } from "preact/hooks";

/** A value that components follow. */
export class Store<Value> {
  private readonly listeners = new Set<() => void>();

  constructor(private current: Value) {}

  get value(): Value {
    return this.current;
  }

  set(value: Value): void {
    if (value === this.current) return;
    this.current = value;
    for (const listener of [...this.listeners]) listener();
  }

  /** Returns what ends it. */
  listen(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }
}

/** Renders again only when the chosen part changes. */
export function useStorePart<Value, Part>(store: Store<Value>, choose: (value: Value) => Part): Part {
  const [, render] = useReducer<number, undefined>((count) => count + 1, 0);
  const part = choose(store.value);
  useLayoutEffect(() => {
    const check = (): void => {
      if (choose(store.value) !== part) render(undefined);
    };
    check();
    return store.listen(check);
  });
  return part;
}

export function useStore<Value>(store: Store<Value>): Value {
  return useStorePart(store, (value) => value);
}
