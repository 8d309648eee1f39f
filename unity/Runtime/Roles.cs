// Only generated code implements these. They make it a compile error to read what is not
// replicated, to send what is no input, or to mix two schemas.
namespace Mecs
{
    /// <summary>A generated schema.</summary>
    public interface ISchema
    {
        ulong Fingerprint { get; }
    }

    /// <summary>A type that crosses the wire.</summary>
    public interface IWire
    {
        /// <summary>What the native library calls it.</summary>
        int Number { get; }
    }

    internal static class Wire<T> where T : unmanaged, IWire
    {
        public static readonly int Number = default(T).Number;
    }

    /// <summary>A component with <c>replicate = true</c> or <c>"owner"</c>.</summary>
    public interface IComponent<TSchema> : IWire { }

    /// <summary>A component with <c>input = true</c>.</summary>
    public interface IInput<TSchema> : IWire { }

    /// <summary>A singleton with <c>replicate = true</c>.</summary>
    public interface ISingleton<TSchema> : IWire { }

    /// <summary>A kind of read-only record of the content.</summary>
    public interface IAsset<TSchema> : IWire { }

    /// <summary>A message with <c>to = "server"</c>.</summary>
    public interface IToServer<TSchema> : IWire { }

    /// <summary>A message with <c>to = "clients"</c>.</summary>
    public interface IToClients<TSchema> : IWire { }
}
