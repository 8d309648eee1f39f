// Gets a `Client` its seat, at once or through a queue, and a new ticket for each later connection.

import type { Seat, Seating } from "../connection.js";
import { MecsError } from "../error.js";
import type { QueueStatus, QueueWish } from "./protocol.js";
import { hasCode, PlatformError, route, type Session } from "./session.js";

interface PlatformSeat {
  match: string;
  ticket: string;
  web_address?: string | null;
}

type AskForSeat = (signal: AbortSignal, renewPatience: () => void) => Promise<PlatformSeat>;

/** Whatever ends match after match before its players are in would end the next too. */
const REQUEUES_MAX = 2;

/** Once the client has played in a match, each later seat is in that one, joined in the way of `how`. */
export function seating(session: Session, askFirst: AskForSeat, how: object = {}): Seating {
  let ask = askFirst;
  return async (signal, renewPatience): Promise<Seat> => {
    const { match, ticket, web_address } = await ask(signal, renewPatience);
    if (!web_address) throw new MecsError("the platform has no `web_address` for this game");
    const onPlaying = () => {
      ask = joining(session, match, how);
    };
    return { address: web_address, ticket, mayBeStale: true, onPlaying };
  };
}

export function joining(session: Session, match: string, how: object = {}): AskForSeat {
  return (signal) => session.call("POST", route`matches/${match}/join`, how, signal);
}

/** A player has one place in all queues, so each wait here replaces the one before. */
export class Queueing {
  readonly #session: Session;
  /** Ends the newest wait, unless it has found its match. */
  #cancelNewest?: () => void;
  /** Entering and leaving take turns, so that a late leave cannot undo the next entry. */
  #turn: Promise<unknown> = Promise.resolve();
  #leaves = 0;

  constructor(session: Session) {
    this.#session = session;
  }

  /** The client calls what this gives again after each transient failure, and the wait goes on. */
  asking(game: string, wish: QueueWish): AskForSeat {
    let wait: Wait | undefined;
    let requeues = 0;
    const leaves = this.#leaves;
    return async (signal, renewPatience) => {
      for (;;) {
        // The player may have cancelled while the client was loading its wasm.
        if (signal.aborted || (!wait && this.#leaves !== leaves)) throw leftQueue();
        wait ??= this.#begin(signal);
        const match = await this.#findMatch(wait, game, wish, renewPatience);
        try {
          return await joining(this.#session, match)(signal, renewPatience);
        } catch (error) {
          // This may be the match that they have just finished, whose result was on its way.
          if (!hasCode(error, "match_ended", "match_full") || requeues++ === REQUEUES_MAX) throw error;
          wait = undefined;
        }
      }
    };
  }

  leave(): Promise<QueueStatus> {
    this.#leaves++;
    return this.#sendLeave();
  }

  #sendLeave(): Promise<QueueStatus> {
    return this.#inTurn("me/queue/leave", {});
  }

  #begin(signal: AbortSignal): Wait {
    const cancelled = new AbortController();
    const wait: Wait = { signal: cancelled.signal };
    const cancel = () => {
      if (wait.signal.aborted || wait.status?.waiting === null) return;
      cancelled.abort();
      // If this is lost, the platform soon passes over a player who has stopped asking.
      this.#sendLeave().catch(() => {});
    };
    this.#cancelNewest?.();
    this.#cancelNewest = cancel;
    signal.addEventListener("abort", cancel);
    return wait;
  }

  async #findMatch(wait: Wait, game: string, wish: QueueWish, renewPatience: () => void): Promise<string> {
    try {
      while (!wait.signal.aborted && wait.status?.waiting !== null) {
        wait.status = await (wait.status
          ? this.#session.call<QueueStatus>("GET", "me/queue?wait=true", undefined, wait.signal)
          : this.#inTurn(route`games/${game}/queue`, wish));
        renewPatience();
      }
    } catch (error) {
      if (!wait.signal.aborted) throw error;
    }
    // They may have entered another game's queue since, from elsewhere.
    const matched = wait.status?.matched;
    if (matched?.game === game && !wait.signal.aborted) return matched.match;
    throw leftQueue();
  }

  #inTurn(path: string, body: object): Promise<QueueStatus> {
    const answer = this.#turn.then(() => this.#session.call<QueueStatus>("POST", path, body));
    this.#turn = answer.catch(() => {});
    return answer;
  }
}

function leftQueue(): PlatformError {
  return new PlatformError("left_queue", "the queue was left, or had no match in time");
}

interface Wait {
  signal: AbortSignal;
  /** The platform's last word, once it has taken the entry. */
  status?: QueueStatus;
}
