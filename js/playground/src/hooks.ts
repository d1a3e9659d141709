import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import type { Failure } from "./engine/client.ts";

export interface Awaited<T> {
  /** The last value that came, which may be for earlier inputs. */
  value?: T;
  failure?: Failure;
}

/** Follows asynchronous work, and starts it again when one of `inputs` changes. */
export function useAwaited<T>(work: () => Promise<T>, inputs: unknown[]): Awaited<T> {
  const [state, setState] = useState<Awaited<T>>({});
  useLayoutEffect(() => {
    let wanted = true;
    work().then(
      (value) => wanted && setState({ value }),
      (failure) => wanted && setState({ failure }),
    );
    return () => {
      wanted = false;
    };
  }, inputs);
  return state;
}

/** Returns a URL for a file, which lasts as long as it is shown. */
export function useObjectURL(file: Blob | undefined): string | undefined {
  const [url, setURL] = useState<string>();
  useEffect(() => {
    const made = file && URL.createObjectURL(file);
    setURL(made);
    return () => URL.revokeObjectURL(made ?? "");
  }, [file]);
  return url;
}
