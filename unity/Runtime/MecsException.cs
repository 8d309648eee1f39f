using System;

namespace Mecs
{
    /// <summary>Why the native library refused a call.</summary>
    public enum MecsError
    {
        /// <summary>A pointer was null.</summary>
        NullPointer = -1,
        /// <summary>The client was closed.</summary>
        ClosedHandle = -2,
        /// <summary>The library is of another schema, or an earlier version of MECS, than the C#.</summary>
        Mismatch = -3,
        /// <summary>A ticket, name or input is not valid.</summary>
        InvalidArgument = -4,
        /// <summary>The address is unknown, or the game's server did not start.</summary>
        CannotStart = -5,
        /// <summary>The connection was refused, or has ended.</summary>
        Ended = -6,
        /// <summary>The client is not in a match, only watches, or has sent too much.</summary>
        CannotSend = -7,
        /// <summary>Rust code panicked. The client can only be disposed of.</summary>
        Panicked = -8,
    }

    /// <summary>A call that the native library refused. The message names the cause.</summary>
    public sealed class MecsException : Exception
    {
        internal MecsException(MecsError error, string message) : base(message) => Error = error;

        public MecsError Error { get; }
    }
}
