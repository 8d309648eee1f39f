using System.Diagnostics;
using Mecs;
using Shapes;
using static Check;

/// <summary>C# and Rust agree on every field type, and each call of the wrapper does its job.</summary>
static class ShapesProof
{
    public static void Run(string serverProgram)
    {
        using Process server = Serve(serverProgram);
        var lines = new List<string>();
        while (server.StandardOutput.ReadLine() is { Length: > 0 } line)
            lines.Add(line);
        Layouts.Compare(lines.GetRange(2, lines.Count - 2));
        Layouts.LoadAll();
        Values.CheckEdges();
        Text.Run();
        Large.Run();
        Searches.Run();

        using (var client = Client<Schema>.Connect(lines[0], new JoinOptions { Ticket = lines[1] }))
        using (var hosted = Client<Schema>.Host())
        {
            client.Until(() => client.IsReady);
            hosted.Until(() => hosted.IsReady);
            Thread.Sleep(TimeSpan.FromSeconds(12));
            ExchangeValues(client);
            ExchangeValues(hosted);
            Console.WriteLine("stall: a connection and a hosted game outlast 12 s without an update");
        }
        using (var stranger = Client<Schema>.Connect(lines[0]))
        {
            stranger.Until(() => stranger.EndReason != null);
            That(stranger.EndReason.Contains("ticket"), stranger.EndReason);
        }
        using (var client = Client<Schema>.Host())
        {
            ExchangeValues(client);
            Console.WriteLine("values: every field type crosses both ways, over UDP with a ticket and in one process");
            FollowChanges(client);
            Interpolate(client);
        }
        using (var client = Client<Schema>.Host("crowd"))
        {
            client.Until(() => client.IsReady);
            // Far more than a list's first array takes.
            Same(client.Entities<Marked>().ToArray().Distinct().Count(), 5001);
        }
        Fail();
        Console.WriteLine("wrapper: changes, interpolation and failures are as expected");
    }

    private static void ExchangeValues(Client<Schema> client)
    {
        client.Until(() => client.IsReady);
        Entity entity = client.Entities<Specimen>()[0];
        That(client.TryGet(entity, out Specimen specimen));
        Same(Layouts.Hex(specimen.Every), Layouts.Hex(Values.Sample()));
        Values.Read(specimen.Every);
        Same(client.Values<Specimen>()[0], specimen);
        That(client.Has<Marked>(entity) && !client.IsEnabled<Marked>(entity) && !client.Has<Motion>(entity));
        That(client.TryGetAsset(specimen.Every.Gears[0], out Gear sword) && sword.Range == 1.5f);
        That(sword.Beats == specimen.Every.Gear && !client.TryGetAsset(sword.Beats, out _));

        foreach (var (every, isSample) in new[] { (Values.Sample(), true), (Values.Sample() with { Wide = Wide.V0 }, false) })
        {
            That(client.Send(new Probe(every)).Number >= client.Now.Number);
            client.Until(() => !client.Messages<Verdict>().IsEmpty);
            Same(client.Messages<Verdict>()[0], new Verdict(isSample, client.Player));
        }
    }

    private static void FollowChanges(Client<Schema> client)
    {
        client.Send(new Toggle());
        client.Until(() => client.SingletonChanged<Toggles>());
        Entity crate = client.Singleton<Toggles>().Newest;
        That(client.Spawned().SequenceEqual([crate]) && client.Added<Marked>().SequenceEqual([crate]));
        That(client.IsAlive(crate) && client.IsEnabled<Marked>(crate) && client.Despawned().IsEmpty);
        Same((client.Entities().Length, client.Values<Marked>().Length), (3, 2));
        client.Send(new Toggle());
        client.Until(() => client.SingletonChanged<Toggles>());
        That(client.Despawned().SequenceEqual([crate]) && client.Removed<Marked>().SequenceEqual([crate]));
        That(!client.IsAlive(crate) && client.Spawned().IsEmpty && client.Changed<Marked>().IsEmpty);
        client.Until(() => client.Changed<Motion>().SequenceEqual(client.Entities<Motion>()));

        for (int count = 0; count < 3; count++)
            client.Send(new Toggle());
        int toggles = 0;
        client.Until(() => (toggles += client.Messages<Toggled>().Length) >= 3);
    }

    private static void Interpolate(Client<Schema> client)
    {
        Entity mover = client.Entities<Motion>()[0];
        Motion motion = default;
        client.Until(() => client.TryInterpolate(mover, out motion) && motion.Single - motion.Step is > 0.2f and < 0.8f);
        double[] blended = [motion.Double, motion.Fixed, motion.Vec2.Y, motion.Vec3.Z, motion.Vec4.W, motion.Pair[1], motion.Maybe.Value,
            motion.FixedVec2.X, motion.FixedVec2.Y, motion.FixedVec3.Z];
        That(blended.All(number => Math.Abs(number - motion.Single) < 0.001), string.Join(' ', blended));
        That(Math.Abs(motion.Spin.Z - Math.Sin(motion.Single / 200)) < 0.0001);
        Same(motion.List[0], motion.Step);
        That(motion.Order.TryGet(out OrderMove move) && move.Goal.X == motion.Step);
        That(Math.Abs(client.InterpolatedTick - motion.Single) < 0.001 && client.InterpolatedTick < client.Now.Number);
        That(!client.TryInterpolate(mover, out Specimen _) && !client.TryInterpolate(default, out motion));
    }

    private static void Fail()
    {
        Refused(MecsError.Mismatch, "schema `shapes`", () => Client<Skirmish.Schema>.Host());
        Refused(MecsError.Panicked, "asked to panic", () => Client<Schema>.Host("panic"));
        Refused(MecsError.CannotStart, "unknown settings: é", () => Client<Schema>.Host("é"));
        Refused(MecsError.InvalidArgument, "ticket", () => Client<Schema>.Host("", new JoinOptions { Ticket = "?" }));

        using (var watcher = Client<Schema>.Host("", new JoinOptions { IsSpectator = true }))
        {
            watcher.Until(() => watcher.IsReady);
            That(watcher.Player.IsNone && watcher.GetSeatToken() == null && !watcher.TrySend(new Toggle()));
            Refused(MecsError.CannotSend, "spectator", () => watcher.Send(new Toggle()));
            watcher.Leave();
            watcher.Until(() => watcher.EndReason != null);
        }

        var client = Client<Schema>.Host();
        client.Until(() => client.IsReady);
        Refused(MecsError.InvalidArgument, "every.f32", () => client.TrySend(new Probe(new Every { F32 = float.NaN })));
        Refused(MecsError.InvalidArgument, "every.orders[0]", () => client.TrySend(new Probe(new Every { Orders = new([new OrderCast { Power = double.NaN }]) })));
        client.Send(new Explode());
        client.Until(() => client.EndReason != null);
        That(client.EndReason.EndsWith("told to explode") && client.Entities().Length == 2);
        client.Dispose();
        client.Dispose();
        Throws<ObjectDisposedException>(() => client.Update());
        Throws<ObjectDisposedException>(() => client.Entities());
    }
}
