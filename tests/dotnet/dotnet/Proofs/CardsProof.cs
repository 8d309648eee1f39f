using System.Diagnostics;
using Cards;
using Mecs;
using static Check;

/// <summary>Each C# client gets only what it may see. Its library has other server-only assets than its C# and the server.</summary>
static class CardsProof
{
    public static void Run(string serverProgram)
    {
        using Process server = Serve(serverProgram);
        string address = server.StandardOutput.ReadLine();

        using var ada = Client<Schema>.Connect(address);
        Same(ada.CheckHash(), null);
        ada.Until(() => ada.Entities<Hand>().Length == 1);
        using var bob = Client<Schema>.Connect(address);
        bob.Until(() => bob.Entities<Position>().Length == 2 && bob.Entities<Hand>().Length == 1);
        ada.Until(() => ada.Entities<Position>().Length == 2);
        Entity adas = ada.Entities<Hand>()[0], bobs = bob.Entities<Hand>()[0];
        That(adas != bobs && !ada.Has<Hand>(bobs) && !bob.Has<Hand>(adas));
        That(ada.TryGet(bobs, out Owner owner) && owner.Player == bob.Player);
        Same((ada.Entities<Gold>().Length, bob.Entities<Gold>().Length), (1, 0));

        That(bob.TryGetAsset(bob.Values<Hand>()[0].Card, out Card ace) && ace.Rank == 14);
        Same(ace.Bonus, Asset<ServerOnly>.Named("jackpot"));
        Same(typeof(Schema).Assembly.GetType("Cards.Bonus"), null);

        void Walk(int x)
        {
            bob.Send(new Walk(new IVec2(x, 0)));
            bob.Until(() => !bob.Messages<Walked>().IsEmpty);
        }
        Walk(50);
        int heard = 0;
        ada.Until(() => (heard += ada.Messages<Walked>().Length) >= 0 && !ada.Hidden().IsEmpty);
        That(ada.Hidden().SequenceEqual([bobs]) && ada.Despawned().SequenceEqual([bobs]) && !ada.IsAlive(bobs));
        Walk(60);
        Walk(5);
        bool isBack = false;
        ada.Until(() => (heard += ada.Messages<Walked>().Length) >= 2 & (isBack |= ada.Spawned().SequenceEqual([bobs])));
        // She heard him leave and return, but not the step in between.
        Same(heard, 2);
        That(ada.TryGet(bobs, out Position position) && position.Tile.X == 5);
        That(ada.Hidden().IsEmpty && !ada.Has<Hand>(bobs));

        FollowInScene(ada, bobs, () => Walk(50));
        Walk(5);

        using var watcher = Client<Schema>.Connect(address, new JoinOptions { IsSpectator = true });
        watcher.Until(() => watcher.IsReady);
        That(watcher.TryGet(bobs, out Hand hand) && hand == bob.Values<Hand>()[0] && watcher.Has<Hand>(adas));
        foreach (var client in new[] { ada, bob, watcher })
        {
            bool? matches = null;
            client.Until(() => (matches = client.CheckHash()) != null);
            Same(matches, true);
        }
        Console.WriteLine("cards: hands stay with their owners, a hero leaves sight and returns, and every hash matches");
    }

    /// <summary>A library without systems has a scene too, which follows the replica.</summary>
    private static void FollowInScene(Client<Schema> client, Entity hero, Action walkAway)
    {
        WorldReader<Schema> scene = client.Scene;
        That(scene.Spawned().IndexOf(hero) >= 0 && client.PredictedTick == null && client.ServerEntity(hero) == hero);
        walkAway();
        client.Until(() => !scene.Hidden().IsEmpty);
        That(scene.Hidden().SequenceEqual([hero]) && !scene.IsAlive(hero) && !client.IsAlive(hero));
    }
}
