#nullable enable
using System;
using System.Runtime.InteropServices;
using System.Text;
using Method = Mecs.Native.Method;

namespace Mecs
{
    public unsafe partial class WorldReader<TSchema>
    {
        private const int KeptResultBytesMax = 1 << 20;

        // Each search appends here, so that one can run while another's span is being read.
        private byte[] results = Array.Empty<byte>();
        private int resultBytes;
        private long resultsUpdateCount;

        /// <summary>The entities whose indexed field equals <paramref name="key"/>, in order.</summary>
        public ReadOnlySpan<Entity> Find<TKey>(Keys<TSchema, TKey> index, TKey key) where TKey : unmanaged =>
            Search<Entity, TKey, int>(index.Id, Method.Get, key, key, 0);

        /// <summary>The entities whose indexed field names <paramref name="root"/>, each followed by its own descendants.</summary>
        public ReadOnlySpan<Entity> Descendants(Keys<TSchema, Entity> index, Entity root) =>
            Search<Entity, Entity, int>(index.Id, Method.Descendants, root, root, 0);

        /// <summary>The entities at most <paramref name="radius"/> from <paramref name="center"/>, in order.</summary>
        public ReadOnlySpan<Entity> Within<TPoint, TRadius>(Grid<TSchema, TPoint, TRadius> grid, TPoint center, TRadius radius)
            where TPoint : unmanaged where TRadius : unmanaged =>
            Search<Entity, TPoint, TRadius>(grid.Id, Method.Within, center, center, radius);

        /// <summary>The nearest entity within <paramref name="radius"/>, or none. Of several as near, it is the lowest.</summary>
        public Entity Nearest<TPoint, TRadius>(Grid<TSchema, TPoint, TRadius> grid, TPoint center, TRadius radius)
            where TPoint : unmanaged where TRadius : unmanaged
        {
            var found = Search<Entity, TPoint, TRadius>(grid.Id, Method.Nearest, center, center, radius);
            return found.IsEmpty ? default : found[0];
        }

        /// <summary>The entities in a box, borders included, in order.</summary>
        public ReadOnlySpan<Entity> WithinBox<TPoint, TRadius>(Grid<TSchema, TPoint, TRadius> grid, TPoint min, TPoint max)
            where TPoint : unmanaged where TRadius : unmanaged =>
            Search<Entity, TPoint, int>(grid.Id, Method.WithinBox, min, max, 0);

        /// <summary>The entities at most <paramref name="radius"/> from a segment, by their distance along it.</summary>
        public ReadOnlySpan<CastHit> Cast<TPoint, TRadius>(Grid<TSchema, TPoint, TRadius> grid, TPoint from, TPoint to, TRadius radius)
            where TPoint : unmanaged where TRadius : unmanaged =>
            Search<CastHit, TPoint, TRadius>(grid.Id, Method.Cast, from, to, radius);

        private ReadOnlySpan<T> Search<T, TArgument, TRadius>(IndexId index, Method method, TArgument first, TArgument second, TRadius radius)
            where T : unmanaged where TArgument : unmanaged where TRadius : unmanaged
        {
            if (resultsUpdateCount != client.UpdateCount)
                (resultsUpdateCount, resultBytes) = (client.UpdateCount, 0);
            ulong open = WorldHandle;
            ReadOnlySpan<char> text = index.Name;
            Span<byte> name = text.Length <= 256 ? stackalloc byte[text.Length] : new byte[text.Length];
            Encoding.ASCII.GetBytes(text, name);
            fixed (byte* nameAt = name)
            {
                var search = new Native.Search
                {
                    Index = new(nameAt, name.Length),
                    Number = index.Number,
                    Offset = index.Offset,
                    Method = method,
                    Radius = MemoryMarshal.Read<uint>(new ReadOnlySpan<byte>(&radius, sizeof(TRadius))),
                    First = new(&first, sizeof(TArgument)),
                    Second = new(&second, sizeof(TArgument)),
                };
                while (true)
                {
                    Span<byte> room = results.AsSpan(resultBytes);
                    UIntPtr found;
                    fixed (byte* into = room)
                        Native.Check(Native.mecs_search(open, &search, into, (UIntPtr)room.Length, &found));
                    int length = checked((int)found);
                    if (length <= room.Length)
                    {
                        resultBytes += length;
                        return MemoryMarshal.Cast<byte, T>(room.Slice(0, length));
                    }
                    // Earlier spans keep the old array.
                    int doubled = (int)Math.Clamp(2L * results.Length, FirstCopyBytes, KeptResultBytesMax);
                    (results, resultBytes) = (new byte[Math.Max(doubled, checked(2 * length))], 0);
                }
            }
        }
    }
}
