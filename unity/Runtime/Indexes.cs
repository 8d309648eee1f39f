#nullable enable
using System.ComponentModel;

namespace Mecs
{
    /// <summary>An index with <c>grid</c>, which finds entities by place. The generated <c>Schema</c> has each by name.</summary>
    public readonly struct Grid<TSchema, TPoint, TRadius> where TPoint : unmanaged where TRadius : unmanaged
    {
        internal readonly IndexId Id;

        [EditorBrowsable(EditorBrowsableState.Never)]
        public Grid(string name, int number, int offset) => Id = new(name, number, offset);
    }

    /// <summary>An index with <c>key</c>, which finds entities by a field's value. The generated <c>Schema</c> has each by name.</summary>
    public readonly struct Keys<TSchema, TKey> where TKey : unmanaged
    {
        internal readonly IndexId Id;

        [EditorBrowsable(EditorBrowsableState.Never)]
        public Keys(string name, int number, int offset) => Id = new(name, number, offset);
    }

    /// <summary>An entity that a cast has met.</summary>
    public readonly struct CastHit
    {
        public readonly Entity Entity;
        /// <summary>From the start of the segment to the spot on it that is nearest to the entity.</summary>
        public readonly float Distance;

        public CastHit(Entity entity, float distance) => (Entity, Distance) = (entity, distance);
    }

    internal readonly struct IndexId
    {
        // Null in a default grid or key index, which the library then refuses.
        public readonly string? Name;
        public readonly int Number, Offset;

        public IndexId(string name, int number, int offset) => (Name, Number, Offset) = (name, number, offset);
    }
}
