// Signing in at an OpenID Connect provider, which takes the tab away and brings it back.
//
// Finishing needs both the provider's code, which comes back in the page's address, and the sign-in's
// token, which waits in this tab's `sessionStorage`. So an address that is shared or logged logs nobody in.

import { MecsError } from "../error.js";
import { storageOf } from "../kept-seat.js";
import type { Account } from "./protocol.js";
import type { Session } from "./session.js";

export interface SignInStart {
  url: string;
  state: string;
  token: string;
}

interface PendingSignIn {
  state: string;
  token: string;
  returnUrl: string;
}

/** Gives the provider's page. `send` asks the platform, given the address to come back to. */
export async function beginSignIn(
  session: Session,
  page: string | URL,
  send: (returnUrl: string) => Promise<SignInStart>,
): Promise<string> {
  const storage = storageOf("sessionStorage");
  if (!storage) throw new MecsError("signing in needs `sessionStorage`, which this browser forbids");
  const returnUrl = new URL(page, location.href);
  if (returnUrl.origin !== location.origin) throw new MecsError("`returnUrl` must have this page's origin");
  // The page's own parameters of these names would pass for the provider's. Finishing puts them back.
  const cleared = new URL(returnUrl);
  for (const name of ["state", "code", "error"]) cleared.searchParams.delete(name);
  const { url, state, token } = await send(cleared.href);
  // Going to a `javascript:` address would run it as this page.
  if (!/^https?:\/\//.test(url)) throw new MecsError("the provider names no web page to sign in at");
  const pending: PendingSignIn = { state, token, returnUrl: returnUrl.href };
  storage.setItem(keyOf(session), JSON.stringify(pending));
  return url;
}

export async function finishSignIn(session: Session, returnedUrl: string): Promise<Account | undefined> {
  const storage = storageOf("sessionStorage");
  const pending: PendingSignIn | null = JSON.parse(storage?.getItem(keyOf(session)) ?? "null");
  if (!pending || new URL(returnedUrl).searchParams.get("state") !== pending.state) return undefined;
  storage?.removeItem(keyOf(session));
  history.replaceState(history.state, "", pending.returnUrl);
  return session.enter("logins/provider", { token: pending.token, returned_url: returnedUrl });
}

function keyOf(session: Session): string {
  return `mecs-sign-in ${session.url}`;
}
