using Archers;
using Mecs;
using static Check;

/// <summary>A library with systems predicts, and C# draws that from the scene.</summary>
static class ArchersProof
{
    private const int MeasuredFrames = 300;

    public static void Run()
    {
        // A stall may move the server's shot so far from the predicted one that it is another.
        That(Enumerable.Range(0, 20).Any(_ => TapInTime()));
        Console.WriteLine("archers: a tap gives one arrow, which keeps one handle, and whose message shows once");

        using var client = Predicting(out Entity hero);
        Walk(client, hero);
        Correct(client, hero);
        CountGarbage(client, hero);
        Lag(client, hero);
        Fail(client);
    }

    private static Client<Schema> Predicting(out Entity hero)
    {
        var client = Client<Schema>.Host("1");
        Same(client.PredictedTick, null);
        client.Until(() => client.PredictedTick != null && !client.Entities<Bow>().IsEmpty && !client.Scene.Entities<Bow>().IsEmpty);
        hero = client.Scene.Entities<Bow>()[0];
        return client;
    }

    private static bool TapInTime()
    {
        using var client = Predicting(out Entity hero);
        WorldReader<Schema> scene = client.Scene;
        client.SetInput(new Controls(0, isFiring: true));
        client.SetInput(new Controls(0, isFiring: false));
        List<Shot> shots = [];
        List<Entity> added = [], unconfirmed = [];
        client.Until(() =>
        {
            shots.AddRange(scene.Messages<Shot>().ToArray());
            added.AddRange(scene.Added<Flight>().ToArray());
            unconfirmed.AddRange(scene.Added<Flight>().ToArray().Where(arrow => client.ServerEntity(arrow).IsNone));
            return client.Values<Flight>() is [var first, ..] && client.InterpolatedTick > first.Start.Number + 30;
        });
        That(client.TryGet(hero, out Bow actual) && actual.Shots == 1);
        Tick start = client.Values<Flight>()[0].Start;
        if (unconfirmed is not [Entity arrow, ..] || shots[0].Tick != start)
            return false;

        That(shots.SequenceEqual([new Shot(arrow, start)]), string.Join(' ', shots.Select(shot => shot.Arrow)));
        That(added.SequenceEqual([arrow]) && scene.Entities<Flight>().SequenceEqual([arrow]));
        Same(client.ServerEntity(arrow), actual.Newest);
        That(scene.IsAlive(arrow) && !client.IsAlive(arrow));
        That(scene.TryGet(hero, out Bow bow) && bow.Newest == arrow);
        That(scene.TryInterpolate(hero, out bow) && bow.Newest == arrow);
        That(scene.TryInterpolate(arrow, out Flight flight) && flight.Distance > 0);
        return true;
    }

    private static void Walk(Client<Schema> client, Entity hero)
    {
        static float East(WorldReader<Schema> world) => world.Values<Position>()[0].East;
        void WalkUntil(Func<bool> isDone) => client.Until(() =>
        {
            client.SetInput(new Controls(1, false));
            client.SetInput(new Aim(0.5f));
            return isDone();
        });

        WalkUntil(() => client.Scene.TryInterpolate(hero, out Position drawn) && drawn.East > East(client));
        var (ahead, behind) = (East(client.Scene), East(client));
        That(ahead > behind && client.PredictedTick > client.InterpolatedTick);
        WalkUntil(() => East(client) >= ahead && client.Values<Aim>()[0].Angle == 0.5f);
        Console.WriteLine($"archers: the scene's hero was at {ahead} while the replica's was at {behind}");
    }

    private static void Correct(Client<Schema> client, Entity hero)
    {
        ulong before = client.Corrections;
        client.Until(() => client.TrySend(new Shove(hero)) && client.Audit().Contains($"`Position.shoves` of {hero}, from `Walk`"));
        That(client.Corrections > before);
        Console.Write($"archers: {client.Audit()}");
        client.Until(() => client.Audit() == "");
    }

    private static void CountGarbage(Client<Schema> client, Entity hero)
    {
        var (bytes, shots) = (0L, 0);
        for (int frame = -1; frame < MeasuredFrames; frame++)
        {
            Thread.Sleep(4);
            long before = GC.GetAllocatedBytesForCurrentThread();
            client.SetInput(new Controls(1, isFiring: frame % 10 == 0));
            That(client.Update() && client.ServerEntity(hero) == hero);
            foreach (Entity arrow in client.Scene.Entities<Flight>())
                That(client.Scene.TryInterpolate(arrow, out Flight _));
            shots += client.Scene.Messages<Shot>().Length;
            // Each list gets its array in the first frame.
            bytes += frame < 0 ? 0 : GC.GetAllocatedBytesForCurrentThread() - before;
        }
        That(shots > 0);
        Console.WriteLine($"garbage: {bytes} bytes in {MeasuredFrames} predicted frames, with {shots} shots");
        Same(bytes, 0);
    }

    private static void Lag(Client<Schema> client, Entity hero)
    {
        Refused(MecsError.InvalidArgument, "loss is 5", () => client.SetConditions(new NetworkConditions { Loss = 5 }));
        Refused(MecsError.InvalidArgument, "jitter in seconds is NaN", () => client.SetConditions(new NetworkConditions { JitterSeconds = double.NaN }));
        client.SetConditions(new NetworkConditions { LatencySeconds = 0.15, JitterSeconds = 0.01, Loss = 0.02, Duplication = 0.1 });
        client.Until(() => client.RoundTrip.TotalSeconds > 0.28 && client.PredictedTick > client.Now.Number + 15);
        Walk(client, hero);
        Console.WriteLine($"conditions: the round trip is {client.RoundTrip.TotalMilliseconds:F0} ms");
        client.SetConditions(default);
        client.Until(() => client.RoundTrip.TotalSeconds < 0.15);
    }

    private static void Fail(Client<Schema> client)
    {
        Refused(MecsError.InvalidArgument, "angle", () => client.SetInput(new Aim(float.NaN)));
        using var watcher = Client<Schema>.Host("1", new JoinOptions { IsSpectator = true });
        watcher.Until(() => watcher.IsReady);
        Refused(MecsError.CannotSend, "spectator", () => watcher.SetInput(new Aim(0)));

        // A `SetInput` or `TryGet` does not compile without its interface.
        static bool Is<TRole>(object value) => value is TRole;
        That(!Is<IInput<Schema>>(new Position()) && !Is<IInput<Schema>>(new Shove()) && !Is<IComponent<Schema>>(new Controls()));

        WorldReader<Schema> scene = client.Scene;
        client.Dispose();
        Throws<ObjectDisposedException>(() => scene.Entities<Flight>());
    }
}
