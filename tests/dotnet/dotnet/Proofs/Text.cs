using System.Globalization;
using Mecs;
using Shapes;
using static Check;

/// <summary>What C# prints of a value reads back as that value, and constants keep their digits.</summary>
static class Text
{
    private static readonly CultureInfo Invariant = CultureInfo.InvariantCulture;

    public static void Run()
    {
        var odd = (CultureInfo)Invariant.Clone();
        NumberFormatInfo numbers = odd.NumberFormat;
        (numbers.NumberDecimalSeparator, numbers.NegativeSign, numbers.PositiveInfinitySymbol) = (",", "\u2212", "\u221e");
        CultureInfo.CurrentCulture = odd;
        Same((-1.5).ToString(), "\u22121,5");
        ReadBack();
        CultureInfo.CurrentCulture = Invariant;

        Same((Schema.Third, Schema.FloatMax, Schema.FloatLeast), (1f / 3, float.MaxValue, float.Epsilon));
        That(float.IsNegative(Schema.MinusZero) && float.IsNegativeInfinity(Schema.Endless));
        Same((Schema.Pi, Schema.DoubleMin, Schema.DoubleLeast), (Math.PI, double.MinValue, double.Epsilon));
        Same((Schema.LongMin, Schema.UlongMax, Schema.LengthMax), (long.MinValue, ulong.MaxValue, uint.MaxValue));
        Same((Schema.FixedMin.Bits, Schema.FixedMax.Bits), (int.MinValue, int.MaxValue));
        That(Asset<Gear>.Named("").IsNone && PrefabId.Named("").IsNone && !PrefabId.Named(" ").IsNone);
        Console.WriteLine("text: values read back in an odd culture, and constants keep their digits");
    }

    private static void ReadBack()
    {
        var random = new Random(1);
        float[] floats = [float.MinValue, float.MaxValue, float.Epsilon, -0f, float.PositiveInfinity, float.NegativeInfinity, 1f / 3];
        int[] extremes = [0, 1, -1, int.MinValue, int.MaxValue, .. floats.Select(BitConverter.SingleToInt32Bits)];
        foreach (int bits in extremes.Concat(Enumerable.Range(0, 10_000).Select(_ => random.Next(int.MinValue, int.MaxValue))))
        {
            Same(((Fixed)double.Parse(Fixed.FromBits(bits).ToString(), Invariant)).Bits, bits);
            That(Parts(new IVec2(bits, bits), new IVec3(bits, bits, bits)).Count(part => int.Parse(part, Invariant) == bits) == 5);
            Fixed number = Fixed.FromBits(bits);
            That(Parts(new FixedVec2(number, number), new FixedVec3(number, number, number)).Count(part => part == number.ToString()) == 5);
            float x = BitConverter.Int32BitsToSingle(bits);
            var read = Parts(new Vec2(x, x), new Vec3(x, x, x), new Vec4(x, x, x, x), new Quat(x, x, x, x)).Select(part => float.Parse(part, Invariant));
            // Mono neither prints nor parses the sign of a zero.
            int kept = x == 0 && Type.GetType("Mono.Runtime") != null ? 0 : bits;
            That(read.Count(y => float.IsNaN(x) ? float.IsNaN(y) : BitConverter.SingleToInt32Bits(y) == kept) == 13, $"{bits}");
        }
        Same(new Entity(uint.MaxValue, uint.MaxValue).ToString(), "4294967295v4294967295");
        Same((new PlayerId(uint.MaxValue).ToString(), new Tick(ulong.MaxValue).ToString()), ("4294967295", "18446744073709551615"));
        Same((new Asset<Gear>(uint.MaxValue).ToString(), new PrefabId(1).ToString()), ("0xffffffff", "0x00000001"));
    }

    private static IEnumerable<string> Parts(params object[] vectors) =>
        vectors.SelectMany(vector => vector.ToString().Trim('(', ')').Split(", "));
}
