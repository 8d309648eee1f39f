/** A failure of this package, or of the game's wasm. Its message names the cause. */
export class MecsError extends Error {
  override name = "MecsError";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
