// A browser joins through a real platform, whose game servers are real processes.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launch, platformServer, site, testPage } from "./rig.js";

const browser = await launch();
after(() => browser.close());

test("a guest joins, and stays through a reload and a move to another server", async (t) => {
  const origin = await site(t);
  const { url, operate } = await platformServer(t, origin);
  const enter = async (url) => {
    const { id, name } = await usePlatform(url).guest("<i>Ada</i>");
    join(platform.quickJoin("meadow"));
    return { id, name, hero: await hero(), player: client.player };
  };

  const page = await testPage(t, browser, origin);
  const first = await page.evaluate(enter, url);
  assert.equal(first.name, "<i>Ada</i>");
  // By then the access token has expired.
  await page.waitForTimeout(2100);
  await page.reload();
  assert.deepEqual(await page.evaluate(enter, url), first);

  const [server] = (await operate("GET", "games/meadow/instances")).items;
  await operate("POST", `instances/${server.id}/stop`);
  const moved = await page.evaluate(() =>
    until(() => statuses.length === 3).then(async () => [statuses, await hero()]),
  );
  assert.deepEqual(moved, [["playing", "reconnecting", "playing"], first.hero]);

  const other = await testPage(t, browser, origin);
  const seen = await other.evaluate(async (url) => {
    const platform = new mecs.Platform(url);
    await platform.signUp("grace", "a long password");
    await platform.logOut();
    const wrong = await platform.logIn("grace", "not that one").catch((error) => error.code);
    await platform.logIn("grace", "a long password");
    const { items } = await platform.matches("meadow", { open: true, mode: undefined });
    join(platform.join(items[0].id));
    await until(() => client.scene.entities(Owner).length === 2);
    const made = await platform.createMatch("meadow", { title: "Ours" });
    join(platform.quickJoin("absent"));
    return [wrong, made.title, (await ending())[0]];
  }, url);
  assert.deepEqual(seen, ["unauthenticated", "Ours", "refused"]);

  await operate("POST", `matches/${server.matches[0]}/end`);
  assert.match(String(await page.evaluate(() => ending())), /^ended,disconnected: /);

  const stranger = await testPage(t, browser);
  assert.match(await stranger.evaluate(enter, url).catch(String), /does not allow this page's origin/);
  const [{ address }] = (await operate("GET", "games/meadow/instances")).items;
  const direct = await stranger.evaluate((address) => join({ address }) ?? ending(), `ws://${address}`);
  assert.deepEqual(direct, ["refused", "the server does not allow this page's origin"]);
});

/** A tab whose `platform` is logged in as a guest, and that guest's id. */
async function guestPage(t, origin, url, name) {
  const page = await testPage(t, browser, origin);
  const logIn = () => page.evaluate(([url, name]) => usePlatform(url).guest(name), [url, name]);
  return Object.assign(page, { logIn, id: (await logIn()).id });
}

const QUEUES = `regions = ["eu", "us"]
  matching_seconds = 0.1
  queue.duel = { teams = 2, team_size = 1, window = 120, window_per_second = 0 }
  queue.pairs = { teams = 2, team_size = 2 }`;

test("a party queues, is seated together, and its result changes ratings", async (t) => {
  const origin = await site(t);
  const { url } = await platformServer(t, origin, QUEUES);
  const pages = [];
  for (const name of ["Ada", "Bob", "Cy", "Di"]) pages.push(await guestPage(t, origin, url, name));
  const [ada, bob, cy, di] = pages;

  const invite = (id) => ada.evaluate((id) => platform.invite(id), id);
  for (const { id } of [cy, di]) await invite(id);
  const { party } = await invite(bob.id);
  assert.deepEqual(party.invited.map(({ name }) => name).sort(), ["Bob", "Cy", "Di"]);
  const [invitation] = (await bob.evaluate(() => platform.party())).invitations;
  assert.deepEqual([invitation.party, invitation.from.name], [party.id, "Ada"]);
  await bob.evaluate((party) => platform.acceptInvitation(party), party.id);
  await cy.evaluate((party) => platform.declineInvitation(party), party.id);
  assert.equal(
    await bob.evaluate((id) => refusal(platform.removeFromParty(id)).then(([code]) => code), di.id),
    "forbidden",
  );
  const { members, invited } = (await ada.evaluate((id) => platform.removeFromParty(id), di.id)).party;
  assert.deepEqual([members.map(({ name }) => name), invited], [["Ada", "Bob"], []]);

  const queue = () => join(platform.queue("meadow", { queue: "pairs", region: "us" }));
  await ada.evaluate(queue);
  const { absent, region } = await ada.evaluate(() => waiting());
  assert.deepEqual([absent, region], [[bob.id], "us"]);
  assert.deepEqual((await cy.evaluate(() => platform.queues("meadow")))[1], {
    name: "pairs",
    mode: "default",
    teams: 2,
    team_size: 2,
    regions: ["eu", "us"],
    players: 1,
  });
  for (const page of [cy, bob, di]) await page.evaluate(queue);
  const seat = () => hero().then(async () => (await platform.queueStatus()).matched);
  const seats = await Promise.all(pages.map((page) => page.evaluate(seat)));
  assert.equal(new Set(seats.map(({ match }) => match)).size, 1);
  assert.deepEqual(
    seats.map(({ team }) => team === seats[0].team),
    [true, true, false, false],
  );

  await bob.reload();
  await bob.logIn();
  await bob.evaluate(queue);
  assert.deepEqual(await bob.evaluate(seat), seats[1]);
  const left = await di.evaluate(async (match) => {
    await platform.leaveMatch(match);
    return [await ending(), await platform.queueStatus()];
  }, seats[3].match);
  assert.deepEqual(left, [
    ["ended", "disconnected: this account has no seat in the match"],
    { waiting: null, matched: null },
  ]);

  const [own, others, { events, matches }] = await ada.evaluate(async (other) => {
    client.send(Say, { text: "enough" });
    await ending();
    await eventually(async () => (await platform.ratings("meadow"))[1].matches === 1);
    return [
      (await platform.ratings("meadow"))[1],
      (await platform.ratings("meadow", other))[1],
      await platform.export(),
    ];
  }, cy.id);
  // Team 0 always wins.
  assert.deepEqual(
    [own, others].map(({ rating }) => Math.sign(rating - 1500)),
    seats[0].team === 0 ? [1, -1] : [-1, 1],
  );
  assert.deepEqual([events.length, events[249].fields.text, matches], [250, "enough", [seats[0]]]);
  assert.equal((await bob.evaluate(() => platform.leaveParty())).party, null);
});

test("a wait in a queue can be cancelled or replaced, and outlasts the client's patience", async (t) => {
  const origin = await site(t);
  const { url } = await platformServer(t, origin, QUEUES);
  const page = await guestPage(t, origin, url, "Ada");
  const LEFT = ["refused", "the queue was left, or had no match in time"];
  const seen = await page.evaluate(async () => {
    globalThis.queue = (name, options) => join(platform.queue("meadow", { queue: name }), options);
    queue("absent");
    const unknown = await ending();
    queue("duel");
    await platform.leaveQueue();
    const early = await ending();
    queue("duel");
    const { window } = await waiting();
    await platform.leaveQueue();
    const late = await ending();
    queue("pairs");
    await waiting();
    const first = client;
    queue("duel");
    await eventually(async () => (await waiting()).queue === "duel");
    const replaced = [first.status, first.reason];
    await client.leave();
    await eventually(async () => !(await platform.queueStatus()).waiting);
    return { unknown, early, window, late, replaced };
  });
  assert.match(String(seen.unknown), /^refused,.*`queue`/);
  assert.deepEqual(seen, { unknown: seen.unknown, early: LEFT, window: 120, late: LEFT, replaced: LEFT });

  // The leave of the first client must not undo the entry of the second.
  await page.evaluate(async () => {
    queue("duel");
    await waiting();
    client.leave();
    queue("duel", { patienceSeconds: 2 });
    await eventually(async () => (await waiting()).seconds >= 3);
  });
  await page.route("**/join", (route) => route.abort(), { times: 1 });
  const other = await guestPage(t, origin, url, "Bob");
  await other.evaluate(() => join(platform.queue("meadow", { queue: "duel" })));
  assert.deepEqual(await page.evaluate(() => hero().then(() => statuses)), ["connecting", "playing"]);
});

test("a player changes and resets a password, logs out, and deletes the account", async (t) => {
  const origin = await site(t);
  const { url, operate } = await platformServer(t, origin);
  const page = await guestPage(t, origin, url, "Ada");
  const account = { id: page.id, name: "ada", is_guest: false };
  const changed = await page.evaluate(async (url) => {
    await platform.upgrade("ada", "the first one");
    const upgraded = platform.account;
    const elsewhere = new mecs.Platform(url, sessionStorage);
    await elsewhere.logIn("ada", "the first one");
    const wrong = await refusal(platform.changePassword("not that one", "the second one"));
    await platform.changePassword("the first one", "the second one");
    const [ended] = await refusal(elsewhere.party());
    await elsewhere.logOut();
    const forgotten = elsewhere.account;
    await elsewhere.logIn("ada", "the second one");
    await platform.logOut({ everywhere: true });
    return [upgraded, wrong, ended, forgotten, (await refusal(elsewhere.party()))[0], platform.account];
  }, url);
  assert.deepEqual(changed, [
    account,
    ["forbidden", "the old password is wrong"],
    "unauthenticated",
    undefined,
    "unauthenticated",
    undefined,
  ]);

  const { code } = await operate("POST", `accounts/${page.id}/reset-code`);
  const deleted = await page.evaluate(async (code) => {
    const reset = await platform.resetPassword(code, "ada", "the third one");
    const [again] = await refusal(platform.resetPassword(code, "ada", "the fourth one"));
    await refusal(platform.deleteAccount());
    const { username } = (await platform.export()).record;
    await platform.deleteAccount("the third one");
    return [reset, again, username, platform.account, (await refusal(platform.logIn("ada", "the third one")))[0]];
  }, code);
  assert.deepEqual(deleted, [account, "unauthenticated", "ada", undefined, "unauthenticated"]);
});

test("a ban ends the session and shows its reason, and the guest is the same afterwards", async (t) => {
  const origin = await site(t);
  const { url, operate } = await platformServer(t, origin);
  const page = await guestPage(t, origin, url, "Ada");
  await page.evaluate(() => join(platform.quickJoin("meadow")) ?? hero());
  await page.logIn();
  await operate("POST", `accounts/${page.id}/ban`, { reason: "<b>rude</b>" });
  const banned = ["banned", "this account is banned: <b>rude</b>"];
  const seen = await page.evaluate(async () => {
    const [fresh, live] = [await refusal(platform.guest("Another")), await ending()];
    // By then the access token has expired.
    await sleep(2100);
    join(platform.quickJoin("meadow"));
    return [fresh, live, await refusal(platform.guest("Another")), await ending()];
  });
  assert.deepEqual(seen, [banned, ["ended", `disconnected: ${banned[1]}`], banned, ["refused", banned[1]]]);
  await operate("POST", `accounts/${page.id}/unban`);
  assert.equal((await page.logIn()).id, page.id);
});
