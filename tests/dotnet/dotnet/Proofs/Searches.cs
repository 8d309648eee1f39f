using System.Numerics;
using Mecs;
using Shapes;
using static Check;

/// <summary>Each search of each kind of index, on ten entities in a row.</summary>
static class Searches
{
    public static void Run()
    {
        using var client = Client<Schema>.Host("row");
        client.Until(() => client.IsReady && client.Scene.Entities().Length == 10);
        foreach (WorldReader<Schema> world in new[] { client, client.Scene })
        {
            Entity[] row = world.Entities().ToArray();
            string Xs(ReadOnlySpan<Entity> found) => string.Concat(found.ToArray().Select(entity => Array.IndexOf(row, entity)));
            void Grid<P, R>(Grid<Schema, P, R> grid, Func<int, P> at, Func<int, R> length) where P : unmanaged where R : unmanaged
            {
                Same(Xs(world.Within(grid, at(4), length(2))), "23456");
                Same(Xs(world.WithinBox(grid, at(7), at(20))), "789");
                Same((world.Nearest(grid, at(11), length(2)), world.Nearest(grid, at(11), length(1))), (row[9], default));
                That(world.Cast(grid, at(3), at(1), length(0)).ToArray().SequenceEqual([new(row[3], 0), new(row[2], 1), new(row[1], 2)]));
            }
            Grid(Schema.ByVec2, x => new(x, 0), x => x);
            Grid(Schema.ByVec3, x => new(x, 0, 0), x => x);
            Grid(Schema.ByIVec2, x => new(x, 0), x => x);
            Grid(Schema.ByIVec3, x => new(x, 0, 0), x => x);
            Grid(Schema.ByFixedVec2, x => new((Fixed)x, default), x => (Fixed)x);
            Grid(Schema.ByFixedVec3, x => new((Fixed)x, default, default), x => (Fixed)x);
            Same(Xs(world.Within(Schema.ByVec2, Vector2.Zero, 1)), "01");
            Same(Xs(world.Within(Schema.ByVec2, Vector2.Zero, float.NaN)), "");
            Same(Xs(world.Find(Schema.ByText, new Str11("é1"))), "147");
            Same(Xs(world.Find(Schema.MarkedByTeam, Team.Blue)), "13579");
            Same(Xs(world.Descendants(Schema.ByParent, row[1])), "24895367");

            // A result outlasts later searches, also those that outgrow the array.
            ReadOnlySpan<Entity> children = world.Find(Schema.ByParent, row[2]);
            for (int count = 0; count < 200; count++)
                Same(world.Within(Schema.ByVec2, default, 100).Length, 10);
            Same(Xs(children), "45");
        }
        Same(typeof(Schema).GetProperty("ShownByTeam"), null);
        Refused(MecsError.InvalidArgument, "no index", () => client.Find(default(Keys<Schema, Team>), Team.Red));
        FollowMotion();
        Console.WriteLine("indexes: every search of every kind finds what it should, in the replica and the scene");
    }

    private static void FollowMotion()
    {
        using var client = Client<Schema>.Host();
        client.Until(() => client.IsReady && client.Scene.Values<Motion>() is [var first] && first.Step < client.Values<Motion>()[0].Step);
        Entity mover = client.Entities<Motion>()[0];
        Vec2 drawn = client.Scene.Values<Motion>()[0].Vec2;
        That(client.Scene.Nearest(Schema.Moving, drawn, 0) == mover && client.Nearest(Schema.Moving, drawn, 0).IsNone);
        client.Until(() => client.Scene.Nearest(Schema.Moving, drawn, 0).IsNone);
    }
}
