using System.Reflection;
using Mecs;
using Shapes;
using static Check;

/// <summary>Mono refuses to compile a call that passes 10,000 bytes by value, so generated code makes and needs none.</summary>
static class Large
{
    public static void Run()
    {
        CheckEveryMethod();

        Chunk flat = Chunk.Default, steep = flat;
        steep.Heights[2499] = 7;
        ChunkList2 spares = new([flat]);
        spares.Add(flat);
        spares[1] = steep;
        spares.RemoveAt(0);
        That(spares.Count == 1 && spares[0] == steep && spares[0] != flat && new Chunk(steep.Heights) == steep);
        Patch patch = new PatchSolid(steep);
        That(patch.TryGet(out PatchSolid solid) && solid.Chunk.Equals(steep) && patch != Patch.Default);

        using var client = Client<Schema>.Host("terrain");
        client.Until(() => client.IsReady);
        That(client.TryGetAsset(Asset<Terrain>.Named("hills"), out Terrain hills));
        var same = new Terrain(flat, new([flat, steep]), default, steep, PatchKind.Solid, new("steep"));
        That(hills.Equals(same) && hills.Equals((object)same) && hills.GetHashCode() == same.GetHashCode());
        That(hills != Terrain.Default && hills.Maybe.Value.Heights[2499] == 7 && hills.Pair[0].Heights[2499] == 0.5f);
        Console.WriteLine($"large: an asset of {Layouts.SizeOf(typeof(Terrain))} bytes is fetched, built and compared");
    }

    private static void CheckEveryMethod()
    {
        const BindingFlags All = BindingFlags.DeclaredOnly | BindingFlags.Instance | BindingFlags.Static | BindingFlags.Public | BindingFlags.NonPublic;
        var structs = typeof(Schema).Assembly.GetTypes().Where(type => type.IsExplicitLayout && type.Namespace == nameof(Shapes));
        foreach (MethodBase method in structs.SelectMany(type => type.GetMembers(All)).OfType<MethodBase>())
        {
            string name = $"{method.DeclaringType.Name}: {method}";
            var byValue = method.GetParameters().Select(parameter => parameter.ParameterType).Where(type => !type.IsByRef && type.IsExplicitLayout);
            That(method.Name.Contains("IEquatable") || byValue.All(type => Layouts.SizeOf(type) < 10_000), name);
            // On Mono, this compiles the method.
            method.MethodHandle.GetFunctionPointer();
        }
    }
}
