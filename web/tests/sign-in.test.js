// A browser signs in to a real platform, through the pages of a real OpenID provider.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { openIdProvider } from "./provider.js";
import { launch, platformServer, site, testPage } from "./rig.js";

/** It has characters that must be escaped on the way to the provider. */
const SECRET = "a secret: +/%&=";
const browser = await launch();
after(() => browser.close());

/** `newTab` gives a tab of a browser with no cookies or storage, at `home`. */
async function setUp(t) {
  const [origin, provider] = [await site(t), await openIdProvider()];
  t.after(provider.close);
  const config = `[provider.acme]
    issuer = "${provider.issuer}"
    client_id = "meadow"
    client_secret_file = "secret"`;
  const { url, operate } = await platformServer(t, origin, config, { secret: `${SECRET}\n` });
  const redirect_uris = [`${url}/v1/providers/acme/callback`];
  provider.register({ client_id: "meadow", client_secret: SECRET, redirect_uris });
  // A game's own parameters may have the names of the provider's.
  const home = `${origin}/?code=room&state=mine#top`;
  const open = (page) => page.evaluate((url) => void usePlatform(url), url);
  const newTab = async (address = home) => {
    const page = await testPage(t, browser, address);
    await open(page);
    return page;
  };
  /** Logs in on the provider's pages, or with no `login` cancels there, and comes back. */
  const visit = async (page, address, login) => {
    await page.evaluate((address) => location.assign(address), address);
    if (login) {
      await page.fill("[name=login]", login);
      await page.fill("[name=password]", "anything");
      await page.getByRole("button", { name: "Sign-in" }).click();
      await page.getByRole("button", { name: "Continue" }).click();
    } else {
      await page.getByRole("link", { name: "Cancel" }).click();
    }
    await page.waitForURL((url) => url.origin === origin);
    await open(page);
  };
  return { issuer: provider.issuer, operate, home, newTab, visit };
}

const begin = (page, name) => page.evaluate((name) => platform.beginSignIn("acme", name), name);
const finish = (page) => page.evaluate(() => platform.finishSignIn());
const failure = (page) => page.evaluate(() => refusal(platform.finishSignIn()));

test("a player signs in and plays, and the address that they came back to logs nobody else in", async (t) => {
  const { issuer, operate, home, newTab, visit } = await setUp(t);
  const page = await newTab();
  assert.deepEqual(await page.evaluate(() => platform.providers()), ["acme"]);
  const addresses = [];
  page.on("request", (request) => addresses.push(request.url()));
  const address = await begin(page, "Ada");
  const { token } = JSON.parse(await page.evaluate(() => Object.values(sessionStorage)[0]));
  assert.equal(await finish(page), undefined);
  await visit(page, address, "ada@acme");

  const other = await newTab(page.url());
  await begin(other, "Bob");
  assert.equal(await finish(other), undefined);

  // A page may ask for its guest without waiting for the sign-in.
  const [account, kept] = await page.evaluate(() => Promise.all([platform.finishSignIn(), platform.guest("Nobody")]));
  assert.deepEqual([account.name, account.is_guest, kept], ["Ada", false, account]);
  assert.deepEqual([page.url(), await page.evaluate(() => sessionStorage.length)], [home, 0]);
  assert.ok(addresses.some((it) => it.includes("/callback?")));
  assert.ok(!addresses.some((it) => decodeURIComponent(it).includes(token)));
  const { identities } = await page.evaluate(() => platform.export());
  assert.deepEqual(identities, [{ issuer, subject: "ada@acme" }]);
  await page.evaluate(() => join(platform.quickJoin("meadow")) ?? hero());

  await visit(other, await begin(other, "Another"), "ada@acme");
  assert.deepEqual(await finish(other), account);

  await operate("POST", `accounts/${account.id}/ban`, { reason: "rude" });
  const third = await newTab();
  await visit(third, await begin(third, "Ada"), "ada@acme");
  assert.deepEqual(await failure(third), ["banned", "this account is banned: rude"]);
});

test("a guest links a provider, and stays itself if that is cancelled or taken", async (t) => {
  const { home, newTab, visit } = await setUp(t);
  const link = (page, returnUrl) => page.evaluate((url) => platform.beginLink("acme", undefined, url), returnUrl);
  const page = await newTab();
  const guest = await page.evaluate(() => platform.guest("Ada"));
  await visit(page, await link(page));
  assert.deepEqual(await failure(page), ["forbidden", "the provider did not sign you in: access_denied"]);
  assert.deepEqual([page.url(), await page.evaluate(() => platform.account)], [home, guest]);
  await assert.rejects(link(page, "http://127.0.0.1:1/"), /this page's origin/);
  await visit(page, await link(page, "?linked"), "ada@acme");
  assert.deepEqual(await finish(page), { ...guest, is_guest: false });
  assert.equal(page.url(), new URL("?linked", home).href);

  const other = await newTab();
  const second = await other.evaluate(() => platform.guest("Bob"));
  await visit(other, await link(other), "ada@acme");
  assert.equal((await failure(other))[0], "conflict");
  assert.deepEqual(await other.evaluate(() => platform.guest("Another")), second);
});
