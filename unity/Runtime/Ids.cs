#nullable enable
using System;
using System.Text;

namespace Mecs
{
    /// <summary>A handle to an entity, the same as on the server unless it is a predicted spawn in the scene. The default is none.</summary>
    public readonly struct Entity : IEquatable<Entity>
    {
        public readonly uint Slot;
        /// <summary>Tells apart the entities that have held one slot.</summary>
        public readonly uint Generation;

        public Entity(uint slot, uint generation) => (Slot, Generation) = (slot, generation);
        public bool IsNone => Bits == 0;
        internal ulong Bits => (ulong)Generation << 32 | Slot;
        public override string ToString() => IsNone ? "none" : $"{Slot}v{Generation}";

        public bool Equals(Entity other) => Bits == other.Bits;
        public override bool Equals(object? other) => other is Entity value && Equals(value);
        public override int GetHashCode() => Bits.GetHashCode();
        public static bool operator ==(Entity a, Entity b) => a.Equals(b);
        public static bool operator !=(Entity a, Entity b) => !a.Equals(b);
    }

    /// <summary>A player of one match. The default is none.</summary>
    public readonly struct PlayerId : IEquatable<PlayerId>
    {
        public readonly uint Number;

        public PlayerId(uint number) => Number = number;
        public bool IsNone => Number == 0;
        public override string ToString() => Number.ToString();

        public bool Equals(PlayerId other) => Number == other.Number;
        public override bool Equals(object? other) => other is PlayerId value && Equals(value);
        public override int GetHashCode() => (int)Number;
        public static bool operator ==(PlayerId a, PlayerId b) => a.Equals(b);
        public static bool operator !=(PlayerId a, PlayerId b) => !a.Equals(b);
    }

    /// <summary>A moment of the simulation, counted in ticks from its start.</summary>
    public readonly struct Tick : IEquatable<Tick>
    {
        public readonly ulong Number;

        public Tick(ulong number) => Number = number;
        public override string ToString() => Number.ToString();

        public bool Equals(Tick other) => Number == other.Number;
        public override bool Equals(object? other) => other is Tick value && Equals(value);
        public override int GetHashCode() => Number.GetHashCode();
        public static bool operator ==(Tick a, Tick b) => a.Equals(b);
        public static bool operator !=(Tick a, Tick b) => !a.Equals(b);
    }

    /// <summary>Refers to a record of the content by the hash of its name. The default is none.</summary>
    public readonly struct Asset<T> : IEquatable<Asset<T>>
    {
        public readonly uint Id;

        public Asset(uint id) => Id = id;
        public static Asset<T> Named(string name) => new(NameHash.Of(name));
        public bool IsNone => Id == 0;
        public override string ToString() => NameHash.Show(Id);

        public bool Equals(Asset<T> other) => Id == other.Id;
        public override bool Equals(object? other) => other is Asset<T> value && Equals(value);
        public override int GetHashCode() => (int)Id;
        public static bool operator ==(Asset<T> a, Asset<T> b) => a.Equals(b);
        public static bool operator !=(Asset<T> a, Asset<T> b) => !a.Equals(b);
    }

    /// <summary>Stands in <see cref="Asset{T}"/> for an asset with <c>replicate = false</c>, whose records no client has.</summary>
    public readonly struct ServerOnly { }

    /// <summary>The schema's <c>Prefab&lt;A&gt;</c>: the hash of a prefab's name. The default is none.</summary>
    public readonly struct PrefabId : IEquatable<PrefabId>
    {
        public readonly uint Id;

        public PrefabId(uint id) => Id = id;
        public static PrefabId Named(string name) => new(NameHash.Of(name));
        public bool IsNone => Id == 0;
        public override string ToString() => NameHash.Show(Id);

        public bool Equals(PrefabId other) => Id == other.Id;
        public override bool Equals(object? other) => other is PrefabId value && Equals(value);
        public override int GetHashCode() => (int)Id;
        public static bool operator ==(PrefabId a, PrefabId b) => a.Equals(b);
        public static bool operator !=(PrefabId a, PrefabId b) => !a.Equals(b);
    }

    internal static class NameHash
    {
        /// <summary>FNV-1a of the UTF-8, or 1 where that is 0. The empty name gives 0, which is none.</summary>
        public static uint Of(string name)
        {
            if (name.Length == 0)
                return 0;
            int capacity = Encoding.UTF8.GetMaxByteCount(name.Length);
            Span<byte> bytes = capacity <= 1024 ? stackalloc byte[capacity] : new byte[capacity];
            uint hash = 0x811c9dc5;
            foreach (byte next in bytes.Slice(0, Encoding.UTF8.GetBytes(name.AsSpan(), bytes)))
                hash = unchecked((hash ^ next) * 0x01000193);
            return Math.Max(hash, 1);
        }

        public static string Show(uint id) => id == 0 ? "none" : $"0x{id:x8}";
    }
}
