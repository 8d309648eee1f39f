using System.Numerics;
using Mecs;
using Skirmish;
using static Check;

/// <summary>Joins a Skirmish server, gives an order, and sees the unit move, without making garbage.</summary>
static class SkirmishProof
{
    private const int MeasuredFrames = 300;

    public static void Run(string address)
    {
        using var client = Client<Schema>.Connect(address, new JoinOptions { Account = "ada" });
        client.Until(() => client.IsReady && client.Singleton<Standing>().Phase == Phase.Playing && !client.Entities<Order>().IsEmpty);
        var team = (Team)Array.FindIndex(client.Singleton<Roster>().Seats.AsSpan().ToArray(), seat => seat.Player == client.Player);
        Entity[] army = Array.FindAll(client.Entities<Kind>().ToArray(), unit => client.TryGet(unit, out Owner owner) && owner.Team == team);
        Entity unit = army[0];
        That(client.TryGet(unit, out Kind kind) && client.TryGetAsset(kind.Id, out _));
        client.TryGetAsset(kind.Id, out UnitKind record);

        Vector2 Place(Entity entity) => client.TryGet(entity, out Position position) ? position.Value : throw new Exception($"{entity} is gone");
        Vector2 start = Place(unit);
        // The enemy's army is in the fog, and so is its gold.
        Same(army.Length, client.Entities<Kind>().Length);
        Same(client.Entities<Purse>().Length, 1);
        // The battlefield's rim is free ground.
        var goal = new Vector2(1, 1);
        client.Until(() => client.TryGet(unit, out Order order) && order.Stance == Stance.Guard);
        var move = new IntentMove(goal);
        var command = new Command(new([unit]), move);
        client.Send(command);
        client.Until(() => client.TryGet(unit, out Order order) && order.Stance == Stance.Move && order.Goal == move.Goal);
        client.Until(() => Vector2.Distance(Place(unit), goal) < Vector2.Distance(start, goal) - 2);
        Console.WriteLine($"skirmish: {team}'s {record.Name} {unit} was sent to {goal:F1}, and went from {start:F1} to {Place(unit):F1}");

        CountGarbage(client, command);

        using var again = Client<Schema>.Connect(address, new JoinOptions { SeatToken = client.GetSeatToken() });
        again.Until(() => again.IsReady);
        Same(again.Player, client.Player);
        That(again.RoundTrip > TimeSpan.Zero);
    }

    private static void CountGarbage(Client<Schema> client, in Command command)
    {
        // Each list gets its array in the first frame that uses it.
        Frame(client, command, speaks: true);
        bool wasHeard = false;
        int heard = 0, moves = 0;
        long bytes = 0;
        for (int frame = 0; frame < MeasuredFrames; frame++)
        {
            Thread.Sleep(8);
            long before = GC.GetAllocatedBytesForCurrentThread();
            var (lines, moved) = Frame(client, command, speaks: wasHeard);
            bytes += GC.GetAllocatedBytesForCurrentThread() - before;
            (heard, moves, wasHeard) = (heard + lines, moves + moved, lines > 0);
        }
        That(heard > 1 && moves > 0);
        Console.WriteLine($"garbage: {bytes} bytes in {MeasuredFrames} frames, with {client.Entities().Length} entities, {moves} moves and {heard} messages");
        Same(bytes, 0);
    }

    /// <summary>Uses every call that a game makes in a frame.</summary>
    private static (int Heard, int Moved) Frame(Client<Schema> client, in Command command, bool speaks)
    {
        That(client.Update() && client.TrySend(command));
        if (speaks)
            client.Send(new Say(Str120.Truncated("forward")));
        foreach (Entity entity in client.Entities<Kind>())
        {
            That(client.IsAlive(entity) && client.IsEnabled<Body>(entity) && client.TryInterpolate(entity, out Position _));
            That(client.TryGet(entity, out Kind kind) && client.TryGetAsset(kind.Id, out UnitKind _));
        }
        _ = client.Spawned().Length + client.Despawned().Length + client.Added<Body>().Length + client.Removed<Body>().Length;
        _ = (client.SingletonChanged<Scoreboard>(), client.Singleton<Scoreboard>().Tallies[0]);
        That(client.Values<Health>().Length == client.Entities<Health>().Length && !client.Entities().IsEmpty);
        foreach (Entity entity in client.Scene.Entities<Kind>())
            That(client.Scene.TryGet(entity, out Kind _) && client.Scene.TryInterpolate(entity, out Position _));
        int heard = 0;
        foreach (ref readonly Said said in client.Messages<Said>())
            heard += said.Text.AsSpan().SequenceEqual("forward"u8) ? 1 : 0;
        return (heard, client.Changed<Position>().Length);
    }
}
