using Mecs;
using Skirmish;
using static Check;

/// <summary>Makes a party, and gets into Skirmish matches through a real platform's queues.</summary>
static class QueuesProof
{
    public static async Task Run(string url, string folder)
    {
        Lobby<Schema> Open(string name) => new(url, "skirmish", Path.Combine(folder, name));
        using Lobby<Schema> ada = Open("ada"), bob = Open("bob");
        string adaId = (await ada.LogInAsGuest("Ada")).Id, bobId = (await bob.LogInAsGuest("Bob")).Id;
        await Cancel(ada);
        await MakeParty(ada, bob, bobId);

        Task<Client<Schema>> first = ada.Queue("pair", "us");
        QueuePlace place = await Waiting(ada, "pair");
        Same((place.Game, place.Region, place.Absent.Single()), ("skirmish", "us", bobId));
        QueueListing pair = (await bob.Queues()).Single(queue => queue.Name == "pair");
        Same((pair.Mode, pair.Teams, pair.TeamSize, pair.Players, string.Join(" ", pair.Regions)), ("default", 1, 2, 1, "eu us"));
        using (Client<Schema> second = await bob.Queue("pair", "us"), client = await first)
        {
            QueueSeat seat = (await ada.LeaveQueue()).Matched;
            Same((seat.Game, seat.Queue, seat.MatchId, seat.Team, second.MatchId), ("skirmish", "pair", client.MatchId, 0, client.MatchId));
            client.Until(() => client.IsReady && !client.Player.IsNone);
            Same((await bob.LeaveParty()).Id, null);
            await Fails("conflict", "leave it first", ada.Queue("duel"));
            await ada.LeaveMatch(client.MatchId);
            await bob.LeaveMatch(client.MatchId);
            client.Until(() => client.EndReason != null);
            That(client.EndReason.Contains("no seat"));
        }

        first = ada.Queue("duel");
        using (await bob.Queue("duel"))
        using (await first)
            Same((await ada.QueueStatus()).Matched.Team + (await bob.QueueStatus()).Matched.Team, 1);
        QueueRating rating = (await bob.Ratings(adaId))[0];
        Same((rating.Queue, rating.Rating, rating.Deviation, rating.Matches, (await bob.Ratings()).Count), ("duel", 1500, 500, 0, 2));
        await Fails("not_found", "", bob.Ratings("nobody"));
        Console.WriteLine("queues: a wait is shown, cancelled and replaced, a party is seated together, and players leave a match for another");
    }

    private static async Task Cancel(Lobby<Schema> lobby)
    {
        await Fails("invalid", "`queue`", lobby.Queue());
        Task waiting = lobby.Queue("duel");
        Same((await Waiting(lobby, "duel")).Window, 120);
        await lobby.LeaveQueue();
        await Fails("left_queue", "was left", waiting);

        using var cancel = new CancellationTokenSource();
        waiting = lobby.Queue("duel", cancel: cancel.Token);
        await Waiting(lobby, "duel");
        cancel.Cancel();
        Throws<OperationCanceledException>(() => waiting.GetAwaiter().GetResult());
        // The platform would hold the poll for ten seconds.
        while ((await lobby.QueueStatus()).Waiting is QueuePlace place)
            That(place.Seconds < 9);

        waiting = lobby.Queue("pair");
        await Waiting(lobby, "pair");
        Task next = lobby.Queue("duel");
        Throws<OperationCanceledException>(() => waiting.GetAwaiter().GetResult());
        await Waiting(lobby, "duel", seconds: 1);
        await lobby.LeaveQueue();
        await Fails("left_queue", "", next);
    }

    private static async Task MakeParty(Lobby<Schema> leader, Lobby<Schema> member, string memberId)
    {
        await Fails("not_found", "no account", leader.Invite("nobody"));
        PartyStatus party = await leader.Invite(memberId);
        Same((party.Members.Single().Name, party.Invited.Single().Name), ("Ada", "Bob"));
        PartyInvitation invitation = (await member.Party()).Invitations.Single();
        Same((invitation.PartyId, invitation.From.Name), (party.Id, "Ada"));
        That((invitation.ExpiresAt - DateTimeOffset.UtcNow).TotalMinutes is > 8 and <= 10);
        Same((await member.DeclineInvitation(party.Id)).Invitations.Count, 0);
        await leader.Invite(memberId);
        Same((await leader.RemoveFromParty(memberId)).Invited.Count, 0);
        await Fails("not_found", "invitation", member.AcceptInvitation(party.Id));
        party = await member.AcceptInvitation((await leader.Invite(memberId)).Id);
        Same(string.Join(" ", party.Members.Select(account => account.Name)), "Ada Bob");
    }

    private static async Task<QueuePlace> Waiting(Lobby<Schema> lobby, string queue, int seconds = 0)
    {
        for (int tries = 0; tries < 200; tries++, await Task.Delay(100))
            if ((await lobby.QueueStatus()).Waiting is QueuePlace place && place.Queue == queue && place.Seconds >= seconds)
                return place;
        throw new Exception($"the player never waited in {queue}");
    }
}
