#nullable enable
using System;

namespace Mecs
{
    /// <summary>The platform or its game server refused, or could not be reached. The message names the cause.</summary>
    public sealed class LobbyException : Exception
    {
        internal LobbyException(string code, string message) : base(message) => Code = code;

        /// <summary>
        /// The platform's code, such as <c>match_full</c> or <c>banned</c>; or <c>unreachable</c>; <c>left_queue</c>;
        /// <c>connection</c> for the game server; or <c>local</c> for a fault on this side.
        /// </summary>
        public string Code { get; }
    }
}
