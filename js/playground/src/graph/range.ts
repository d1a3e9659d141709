/** Returns the least and the greatest of any number of values, which Math.min and Math.max cannot take. */
export function range(values: number[]): [low: number, high: number] {
  return [values.reduce((a, b) => Math.min(a, b), Infinity), values.reduce((a, b) => Math.max(a, b), -Infinity)];
}
