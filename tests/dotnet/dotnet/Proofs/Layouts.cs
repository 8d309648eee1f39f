using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.InteropServices;
using static Check;

/// <summary>Measures generated structs as the runtime lays them out, whatever their attributes say.</summary>
static class Layouts
{
    private static readonly Assembly Generated = typeof(Shapes.Schema).Assembly;

    /// <summary>Compares with the lines that `shapes-server` prints.</summary>
    public static void Compare(List<string> rust)
    {
        int fieldCount = 0;
        foreach (string line in rust)
        {
            Type type = Generated.GetType("Shapes." + line.Split(' ')[0], throwOnError: true);
            FieldInfo[] fields = FieldsOf(type);
            string places = string.Concat(fields.Select(field => $" {OffsetOf(field)}+{SizeOf(field.FieldType)}"));
            string expected = line.Replace(" size=0 default=", " size=1 default=00");
            Same($"{type.Name} size={SizeOf(type)} default={Call<string>(nameof(DefaultOf), type)}{places}", expected);
            fieldCount += fields.Length;
        }
        That(new[] { "Every ", "Order ", "OrderCast " }.All(name => rust.Any(line => line.StartsWith(name))));
        Console.WriteLine($"layouts: {rust.Count} structs and {fieldCount} fields have Rust's sizes, offsets and defaults");
    }

    /// <summary>A type that compiles may still fail to load.</summary>
    public static void LoadAll()
    {
        Type[] structs = Generated.GetTypes().Where(type => type.IsExplicitLayout && type.IsPublic).ToArray();
        foreach (Type type in structs)
            Same(SizeOf(type), type.StructLayoutAttribute.Size, type.FullName);
        Same(SystemGame.Object_.Default.Number.HasValue, false);
        Same(HostileNames.Defaults.Default.Text.ToString(), "é\"\\\n\u202E");
        Same(HostileNames.Defaults.Default.Copies[2].Spin, Mecs.Quat.Identity);
        Same((HostileNames.Schema.Least, HostileNames.Schema.Most), (long.MinValue, ulong.MaxValue));
        Same(((double)HostileNames.Schema.Types, HostileNames.Schema.Far), (0.25, double.NegativeInfinity));
        That(LaterNames.Holder.Default.Lone.TryGet(out LaterNames.LoneOnly only) && only.Kind.Kind_ == LaterNames.KindKind.Default);
        Console.WriteLine($"names: {structs.Length} structs load, those of the hostile schemas too");
    }

    private static FieldInfo[] FieldsOf(Type type) => type
        .GetFields(BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic)
        .OrderBy(field => field.MetadataToken).ToArray();

    public static int SizeOf(Type type) => Measure(code => code.Emit(OpCodes.Sizeof, type));

    private static T Call<T>(string method, Type type) =>
        (T)typeof(Layouts).GetMethod(method).MakeGenericMethod(type).Invoke(null, null);

    public static string DefaultOf<T>() where T : unmanaged => Hex((T)typeof(T).GetProperty("Default").GetValue(null));

    public static string Hex<T>(in T value) where T : unmanaged
    {
        T copy = value;
        return BitConverter.ToString(MemoryMarshal.AsBytes(MemoryMarshal.CreateSpan(ref copy, 1)).ToArray()).Replace("-", "");
    }

    private static int OffsetOf(FieldInfo field) => Measure(code =>
    {
        LocalBuilder value = code.DeclareLocal(field.DeclaringType);
        code.Emit(OpCodes.Ldloca, value);
        code.Emit(OpCodes.Ldflda, field);
        code.Emit(OpCodes.Ldloca, value);
        code.Emit(OpCodes.Sub);
        code.Emit(OpCodes.Conv_I4);
    });

    private static int Measure(Action<ILGenerator> emit)
    {
        var method = new DynamicMethod("Measure", typeof(int), null, typeof(Layouts).Module, skipVisibility: true);
        ILGenerator code = method.GetILGenerator();
        emit(code);
        code.Emit(OpCodes.Ret);
        return (int)method.Invoke(null, null);
    }
}
