using System.Diagnostics;
using Mecs;
using Skirmish;
using static Check;

/// <summary>Finds a Skirmish match through a real platform, and stays in it while its server is stopped.</summary>
static class LobbyProof
{
    public static async Task Run(string url, string folder, string pidFile)
    {
        using var ada = new Lobby<Schema>(url, "skirmish", Path.Combine(folder, "ada"));
        using var bob = new Lobby<Schema>(url, "skirmish", Path.Combine(folder, "bob"));
        await Fails("local", "log in first", ada.QuickJoin());
        PlayerAccount guest = await ada.LogInAsGuest("Adá");
        That(guest.IsGuest && guest.Name == "Adá");
        using (var later = new Lobby<Schema>(url, "skirmish", Path.Combine(folder, "ada")))
            Same((await later.LogInAsGuest("Another")).Id, guest.Id);

        string username = Path.GetFileName(folder);
        PlayerAccount upgraded = await ada.Upgrade(username + "-ada", "long enough");
        Same((upgraded.Id, upgraded.IsGuest), (guest.Id, false));
        PlayerAccount signed = await bob.SignUp(username + "-bob", "long enough");
        await Fails("unauthenticated", "", bob.LogIn(signed.Name, "wrong password"));
        Same((await bob.LogIn(signed.Name, "long enough")).Id, signed.Id);
        using (var http = new HttpClient(new HttpClientHandler { UseProxy = false }))
        {
            http.DefaultRequestHeaders.Add("Authorization", "Bearer " + await bob.AccessToken());
            That((await http.GetStringAsync(url + "/v1/me")).Contains(signed.Id));
        }

        MatchListing made = await ada.CreateMatch($"{username}'s \"duel\"", playersMax: 2);
        using Client<Schema> client = await ada.Join(made.Id);
        client.Until(() => client.IsReady && !client.Scene.Entities().IsEmpty);
        var (listed, next) = await bob.Matches(titlePart: username);
        Same((listed.Single().Id, listed[0].Title, listed[0].Players, listed[0].PlayersMax, next), (client.MatchId, made.Title, 1, 2, null));
        Same(File.ReadAllText((await ada.Files(made.Id)).Single(file => file.Key == "flag.txt").Value), "red\n");
        using (Client<Schema> watcher = await bob.Join(made.Id, isSpectator: true))
        {
            watcher.Until(() => watcher.IsReady);
            That(watcher.Player.IsNone);
        }
        using (Client<Schema> other = await bob.QuickJoin("quick"))
        {
            other.Until(() => other.IsReady);
            That(!other.Player.IsNone && other.MatchId != made.Id);
        }
        Rejoin(client, pidFile);
        await Fail(bob, folder, url);
        Console.WriteLine("lobby: players log in, make, list, join and watch matches, and one keeps its seat on a new server");
    }

    private static void Rejoin(Client<Schema> client, string pidFile)
    {
        PlayerId player = client.Player;
        client.SetConditions(new NetworkConditions { LatencySeconds = 0.1 });
        Process.Start("sh", $"-c \"kill {int.Parse(File.ReadAllText(pidFile))}\"").WaitForExit();
        client.Until(() => client.IsRejoining);
        That(!client.IsReady && !client.TrySend(new Say(default)));
        client.Until(() => client.HasRejoined);
        That(client.Player == player && !client.Scene.Entities().IsEmpty && client.Scene.Spawned().SequenceEqual(client.Scene.Entities()));
        client.Until(() => !client.HasRejoined && client.RoundTrip.TotalSeconds > 0.15);
    }

    private static async Task Fail(Lobby<Schema> lobby, string folder, string url)
    {
        await Fails("not_found", "", lobby.Join("nothing"));
        await Fails("invalid", "", lobby.QuickJoin("no-such-mode"));
        await Fails("local", "no number of seats", lobby.CreateMatch("", playersMax: -1));
        Throws<ArgumentException>(() => lobby.LogInAsGuest("a\0b").GetAwaiter().GetResult(), "NUL");
        Refused(MecsError.CannotStart, "not a platform's address", () => new Lobby<Schema>("ftp:", "skirmish", folder));
        Refused(MecsError.Mismatch, "schema `skirmish`", () => new Lobby<Shapes.Schema>(url, "skirmish", folder));

        // This accepts a connection and never answers.
        var silent = new System.Net.Sockets.TcpListener(System.Net.IPAddress.Loopback, 0);
        silent.Start();
        using var stuck = new Lobby<Schema>($"http://{silent.LocalEndpoint}", "skirmish", folder);
        using var cancel = new CancellationTokenSource(TimeSpan.FromMilliseconds(50));
        Throws<OperationCanceledException>(() => stuck.LogIn("ada", "long enough", cancel.Token).GetAwaiter().GetResult());
        Task waiting = stuck.LogIn("ada", "long enough"), cut = new Lobby<Schema>($"http://{silent.LocalEndpoint}", "skirmish", folder).LogIn("ada", "long enough");
        stuck.Dispose();
        Throws<OperationCanceledException>(() => waiting.GetAwaiter().GetResult(), "disposed");
        silent.Stop();
        await Fails("unreachable", "cannot reach", cut);
    }
}
