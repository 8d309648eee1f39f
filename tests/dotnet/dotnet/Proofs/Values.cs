using Mecs;
using Shapes;
using static Check;

static class Values
{
    /// <summary>What `sample` is in Rust.</summary>
    public static Every Sample() => new()
    {
        Yes = false,
        U64 = 0xfedc_ba98_7654_3210,
        U8 = 200,
        U16 = 60_000,
        U32 = 4_000_000_000,
        I8 = -100,
        I16 = -30_000,
        I32 = -2_000_000_000,
        I64 = long.MinValue + 1,
        F32 = 0.1f,
        F64 = -1e-300,
        Fixed = (Fixed)(-1234.567),
        Vec2 = new() { X = 1.5f, Y = -2.5f },
        Vec3 = new System.Numerics.Vector3(3, 4, 5),
        Vec4 = new() { X = 6, Y = 7, Z = 8, W = 9 },
        Ivec2 = new(-10, 11),
        Ivec3 = new(12, -13, 14),
        Quat = new() { X = 0.1f, Y = 0.2f, Z = 0.3f, W = 0.4f },
        Entity = new(slot: 15, generation: 16),
        Player = new(17),
        Tick = new(1UL << 40),
        Gear = Asset<Gear>.Named("épée"),
        Prefab = PrefabId.Named("big crate"),
        Team = Team.Green,
        Wide = Wide.V256,
        Bits8 = Bits8.F0 | Bits8.F2,
        Bits16 = Bits16.F8,
        Bits32 = Bits32.F16,
        Bits64 = Bits64.F0 | Bits64.F32,
        Padded = new(true, 18.5, 19),
        Text = new("aé€😀z"),
        Bools = new([true, false, true]),
        Floats = new([20.5f, 21.5f, 22.5f]),
        Grid = new([new([23, 24]), new([25, 26])]),
        Structs = new([new(false, 27.5, 28), new(true, 29.5, 30)]),
        SomeByte = 31,
        SomeDouble = 32.5,
        SomeFloat = 33.5f,
        Nested = new(new OptU16(34)),
        Bytes = new([35, 36, 37]),
        Many = new(Enumerable.Repeat(true, 257).ToArray()),
        Shorts = new([-1]),
        Longs = new([ulong.MaxValue, 38]),
        Words = new([new("ab"), new("cde")]),
        Gears = new([Asset<Gear>.Named("sword")]),
        FixedVec2 = new(Fixed.FromBits(int.MinValue), Fixed.FromBits(int.MaxValue)),
        FixedVec3 = (FixedVec3)new Vec3(39.5f, -40.25f, 41),
        Stance = StanceKind.Flee,
        Turn = new TurnBy((FixedVec2)new System.Numerics.Vector2(42.5f, 43)),
        Orders = new([
            OrderKind.Idle,
            new OrderMove(new Vec2(44.5f, 45.5f), true),
            new OrderAttack(new(46, 47), new StanceGuard(48)),
            new OrderCast(49.5, Asset<Gear>.Named("sword"), new("fg")),
        ]),
        Fallback = new Order(OrderKind.Idle),
    };

    /// <summary>Reads the sample through each accessor that is more than a field.</summary>
    public static void Read(in Every every)
    {
        Same(every.Text.ToString(), "aé€😀z");
        Same(every.Gear, Asset<Gear>.Named("épée"));
        That(Math.Abs(every.Fixed + 1234.567) < 1.0 / 65536);
        That(every.Floats.AsSpan().SequenceEqual([20.5f, 21.5f, 22.5f]));
        Same((every.Bools[2], every.Grid[1][0], every.Structs[1].Weight), (true, (ushort)25, 29.5));
        Same((every.SomeDouble.Value, every.Nested.Value.Value), (32.5, (ushort)34));
        That(every.SomeFloat.TryGet(out float some) && some == 33.5f && !every.Nothing.TryGet(out _));
        Same((every.Longs.Count, every.Longs[1], every.Words[0].ToString()), (2, 38UL, "ab"));
        Same((every.Many.Count, every.Many[256], every.Shorts[0]), (257, true, (short)-1));
        int sum = 0;
        foreach (byte item in every.Bytes)
            sum += item;
        Same(sum, 35 + 36 + 37);

        Same((Vec3)every.FixedVec3, new Vec3(39.5f, -40.25f, 41));
        That(every.Turn.TryGet(out TurnBy by) && (Vec2)by.Step == new Vec2(42.5f, 43));
        That(every.Orders.AsSpan().ToArray().Select(order => order.Kind).SequenceEqual((OrderKind[])Enum.GetValues(typeof(OrderKind))));
        That(every.Orders[1].TryGet(out OrderMove move) && move.Goal.Y == 45.5f && move.IsUrgent);
        That(every.Orders[2].TryGet(out OrderAttack attack) && attack.Stance.TryGet(out StanceGuard guard) && guard.Arc == 48);
        That(every.Orders[3].TryGet(out OrderCast cast) && cast.Power == 49.5 && cast.Word.ToString() == "fg");
        That(!every.Orders[3].TryGet(out move) && move == default);
    }

    public static void CheckEdges()
    {
        U8List5 list = new([1, 2, 3, 4, 5]);
        Throws<InvalidOperationException>(() => list.Add(6), "at most 5");
        list.RemoveAt(1);
        Same(Layouts.Hex(list), "040000000103040500");
        Throws<IndexOutOfRangeException>(() => list[4] = 9);
        Throws<ArgumentOutOfRangeException>(() => list.RemoveAt(4));
        list.Clear();
        That(list == default && list != new U8List5([0]));
        Throws<ArgumentException>(() => new F32Array3([1, 2]), "3 items, not 2");
        Throws<InvalidOperationException>(() => _ = default(OptU8).Value);

        Throws<ArgumentException>(() => new Str3("€a"), "4 bytes of UTF-8, and 3 fit");
        Throws<ArgumentException>(() => new Str3("a\0"), "NUL");
        Throws<ArgumentException>(() => new Str3("\ud83d"));
        foreach (var (text, kept) in new[] { ("a€", "a"), ("😀", ""), ("\ud83d", "\ufffd"), ("a\0b", "a"), (null, "") })
            Same(Str3.Truncated(text), new Str3(kept));
        Same(((Fixed)1e9).Bits, int.MaxValue);
        Same(((Fixed)double.NaN).Bits, 0);

        // A variant that is named alone has its fields' defaults.
        Same<Order>(OrderKind.Move, new OrderMove(default, true));
        Same<Order>(OrderKind.Attack, new OrderAttack(default, new StanceGuard(90)));
        Same<Turn>(Turn.Default, new TurnTo(Quat.Identity));
        Throws<ArgumentOutOfRangeException>(() => new Order((OrderKind)4));

        // A span into an object follows it when the collector moves that.
        _ = new byte[4096];
        var held = new U8List5[] { new([1, 2]) };
        Span<byte> items = held[0].AsWritableSpan();
        GC.Collect(2, GCCollectionMode.Forced, blocking: true, compacting: true);
        items[1] = 7;
        Same(held[0][1], (byte)7);
    }
}
