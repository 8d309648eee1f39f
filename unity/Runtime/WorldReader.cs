#nullable enable
using System;
using System.Collections.Generic;
using List = Mecs.Native.List;

namespace Mecs
{
    /// <summary>
    /// Reads a world as of the last update: a client's replica, which the client itself reads, or its
    /// <see cref="Client{TSchema}.Scene"/>.
    /// </summary>
    /// <typeparam name="TSchema">The generated <c>Schema</c>.</typeparam>
    public unsafe partial class WorldReader<TSchema> where TSchema : struct, ISchema
    {
        private const int FirstCopyBytes = 4096;

        // Each list is copied into a managed array on its first use after an update, and the array
        // is kept. So a span holds until the next update, and one kept longer is stale but safe.
        private readonly Dictionary<long, Copy> copies = new();
        private readonly Client<TSchema> client;
        private readonly ulong? sceneHandle;

        private protected WorldReader() => client = (Client<TSchema>)this;

        internal WorldReader(Client<TSchema> client)
        {
            ulong opened;
            Native.Check(Native.mecs_scene(client.Handle, &opened));
            (this.client, sceneHandle) = (client, opened);
        }

        /// <summary>Every entity, in order. Like every span from a client, it holds until the next update.</summary>
        public ReadOnlySpan<Entity> Entities() => Read<Entity>(List.Entities, 0);

        /// <summary>The entities that the last update brought.</summary>
        public ReadOnlySpan<Entity> Spawned() => Read<Entity>(List.Spawned, 0);

        /// <summary>The entities that the last update took away.</summary>
        public ReadOnlySpan<Entity> Despawned() => Read<Entity>(List.Despawned, 0);

        /// <summary>Those of <see cref="Despawned"/> that only left sight. They may come back, with the same handles.</summary>
        public ReadOnlySpan<Entity> Hidden() => Read<Entity>(List.Hidden, 0);

        /// <summary>The entities that have a <typeparamref name="T"/>, enabled or not.</summary>
        public ReadOnlySpan<Entity> Entities<T>() where T : unmanaged, IComponent<TSchema> =>
            Read<Entity>(List.Holders, Wire<T>.Number);

        /// <summary>Every <typeparamref name="T"/>, in the order of <see cref="Entities{T}"/>.</summary>
        public ReadOnlySpan<T> Values<T>() where T : unmanaged, IComponent<TSchema> =>
            Read<T>(List.Values, Wire<T>.Number);

        /// <summary>The entities that gained a <typeparamref name="T"/> in the last update, or came with one.</summary>
        public ReadOnlySpan<Entity> Added<T>() where T : unmanaged, IComponent<TSchema> =>
            Read<Entity>(List.Added, Wire<T>.Number);

        /// <summary>The entities whose <typeparamref name="T"/> the last update changed, enabled or disabled.</summary>
        public ReadOnlySpan<Entity> Changed<T>() where T : unmanaged, IComponent<TSchema> =>
            Read<Entity>(List.Changed, Wire<T>.Number);

        /// <summary>The entities that lost a <typeparamref name="T"/> in the last update, or went with one.</summary>
        public ReadOnlySpan<Entity> Removed<T>() where T : unmanaged, IComponent<TSchema> =>
            Read<Entity>(List.Removed, Wire<T>.Number);

        /// <summary>The messages that the last update brought.</summary>
        public ReadOnlySpan<T> Messages<T>() where T : unmanaged, IToClients<TSchema> =>
            Read<T>(List.Messages, Wire<T>.Number);

        public bool IsAlive(Entity entity) => Native.Check(Native.mecs_is_alive(WorldHandle, entity.Bits)) == Native.Ok;

        /// <summary>Whether an entity has a component, enabled or not.</summary>
        public bool Has<T>(Entity entity) where T : unmanaged, IComponent<TSchema> => TryGet(entity, out T _);

        /// <summary>Whether an entity has a component that is not disabled.</summary>
        public bool IsEnabled<T>(Entity entity) where T : unmanaged, IComponent<TSchema> =>
            Get(entity.Bits, out T _) == Native.Ok;

        /// <summary>An entity's component, enabled or not.</summary>
        public bool TryGet<T>(Entity entity, out T value) where T : unmanaged, IComponent<TSchema> =>
            Get(entity.Bits, out value) != Native.Absent;

        /// <summary>
        /// A component at the moment to draw: as predicted, with corrections smoothed, or else as of
        /// <see cref="Client{TSchema}.InterpolatedTick"/>. Its floats, <c>Fixed</c> numbers, vectors of
        /// either and rotations are blended between ticks; the rest, and lists, are the earlier tick's.
        /// The replica and the scene give the same.
        /// </summary>
        public bool TryInterpolate<T>(Entity entity, out T value) where T : unmanaged, IComponent<TSchema>
        {
            value = default;
            fixed (T* into = &value)
                return Native.Check(Native.mecs_interpolate(WorldHandle, Wire<T>.Number, entity.Bits, into, (UIntPtr)sizeof(T))) == Native.Ok;
        }

        public T Singleton<T>() where T : unmanaged, ISingleton<TSchema>
        {
            Get(0, out T value);
            return value;
        }

        /// <summary>Whether the last update changed a singleton. True after the first update.</summary>
        public bool SingletonChanged<T>() where T : unmanaged, ISingleton<TSchema> =>
            !Read<Entity>(List.Changed, Wire<T>.Number).IsEmpty;

        /// <summary>A record of the server's content.</summary>
        public bool TryGetAsset<T>(Asset<T> asset, out T record) where T : unmanaged, IAsset<TSchema> =>
            Get(asset.Id, out record) == Native.Ok;

        private ulong WorldHandle
        {
            get
            {
                // This throws once the client is disposed of.
                ulong own = client.Handle;
                return sceneHandle ?? own;
            }
        }

        private int Get<T>(ulong key, out T value) where T : unmanaged, IWire
        {
            value = default;
            fixed (T* into = &value)
                return Native.Check(Native.mecs_get(WorldHandle, Wire<T>.Number, key, into, (UIntPtr)sizeof(T)));
        }

        private ReadOnlySpan<T> Read<T>(List list, int number) where T : unmanaged
        {
            ulong open = WorldHandle;
            long key = (long)number * 16 + (long)list;
            if (!copies.TryGetValue(key, out Copy? copy))
                copies.Add(key, copy = new Copy(new T[FirstCopyBytes / sizeof(T)]));
            var items = (T[])copy.Items;
            while (copy.UpdateCount != client.UpdateCount)
            {
                UIntPtr length;
                fixed (T* into = items)
                    Native.Check(Native.mecs_list(open, list, number, into, (UIntPtr)((long)items.Length * sizeof(T)), &length));
                copy.Count = checked((int)((long)length / sizeof(T)));
                if (copy.Count > items.Length)
                    copy.Items = items = new T[checked(copy.Count + copy.Count / 2)];
                else
                    copy.UpdateCount = client.UpdateCount;
            }
            return new ReadOnlySpan<T>(items, 0, copy.Count);
        }

        private sealed class Copy
        {
            public object Items;
            public int Count;
            public long UpdateCount = -1;

            public Copy(object items) => Items = items;
        }
    }
}
