#nullable enable
using System;

namespace Mecs
{
    /// <summary>
    /// A connection to a match, and a read-only replica of its world. Call <see cref="Update"/> once
    /// a frame, and use it and its scene from one thread at a time. While the frame loop stalls, a native thread keeps
    /// the connection. Disposing of it leaves the match.
    /// </summary>
    /// <typeparam name="TSchema">The generated <c>Schema</c>.</typeparam>
    public sealed unsafe class Client<TSchema> : WorldReader<TSchema>, IDisposable where TSchema : struct, ISchema
    {
        private ulong handle;
        private Native.State state;
        private Native.Prediction prediction;
        private WorldReader<TSchema>? scene;

        /// <summary>Starts to connect over UDP, as to <c>"127.0.0.1:7777"</c>. It waits only to look up a name.</summary>
        public static Client<TSchema> Connect(string address, JoinOptions options = default) =>
            new(false, address ?? throw new ArgumentNullException(nameof(address)), options);

        /// <summary>Starts the game's own server on a thread of this process, and joins it. Its match pauses after ten seconds without an update.</summary>
        /// <param name="settings">For the function that the game gave to <c>export_client!</c>.</param>
        /// <param name="options">How to join.</param>
        public static Client<TSchema> Host(string settings = "", JoinOptions options = default) =>
            new(true, settings, options);

        private Client(bool isHost, string target, JoinOptions options)
        {
            static byte[] Utf8(string? text) => Inline.StrictUtf8.GetBytes(text ?? "");
            static Native.Bytes Pinned(byte* start, byte[]? bytes) => new(start, bytes?.Length ?? 0);

            byte[] place = Utf8(target), ticket = Utf8(options.Ticket);
            byte[]? token = options.SeatToken;
            byte[] match = Utf8(options.MatchName), account = Utf8(options.Account);
            fixed (byte* placeAt = place, ticketAt = ticket, matchAt = match, accountAt = account, tokenAt = token)
            {
                var request = new Native.Request
                {
                    Version = Native.Version,
                    IsSpectator = options.IsSpectator ? 1u : 0u,
                    Fingerprint = default(TSchema).Fingerprint,
                    Target = Pinned(placeAt, place),
                    Ticket = Pinned(ticketAt, ticket),
                    MatchName = Pinned(matchAt, match),
                    Account = Pinned(accountAt, account),
                    SeatToken = Pinned(tokenAt, token),
                };
                ulong opened;
                Native.Check(isHost ? Native.mecs_host(&request, &opened) : Native.mecs_connect(&request, &opened));
                handle = opened;
            }
        }

        internal Client(ulong opened, string matchId) => (handle, MatchId) = (opened, matchId);

        /// <summary>The match's id on the platform. Null unless the client came from a <see cref="Lobby{TSchema}"/>.</summary>
        public string? MatchId { get; }

        /// <summary>Whether a lobby's client has lost its connection, and is making another. Its worlds stand still meanwhile.</summary>
        public bool IsRejoining { get; private set; }

        /// <summary>
        /// Whether the last update replaced both worlds with those of a new connection. It reports all of
        /// their entities as spawned, and none of the old ones as despawned, so clear what you have drawn.
        /// </summary>
        public bool HasRejoined { get; private set; }

        /// <summary>Whether the content and the whole world have arrived, and the client is still connected.</summary>
        public bool IsReady => state.IsReady != 0;

        /// <summary>The player that this client is, once admitted. None for a spectator.</summary>
        public PlayerId Player => new(state.Player);

        /// <summary>The server's tick, as last heard.</summary>
        public Tick Now => new(state.Now);

        /// <summary>
        /// What to draw: the player's own entities as predicted, and all else as of <see cref="InterpolatedTick"/>.
        /// A client keeps it from the first use on, or from the start if it predicts.
        /// </summary>
        public WorldReader<TSchema> Scene => scene ??= new(this);

        /// <summary>The moment of all that is not predicted, in ticks.</summary>
        public double InterpolatedTick => state.InterpolatedTick;

        /// <summary>The moment of the player's own entities, in ticks. Null unless the client is predicting.</summary>
        public double? PredictedTick => prediction.Tick > 0 ? prediction.Tick : null;

        /// <summary>How often the server's state has differed from what a predicted system made of it.</summary>
        public ulong Corrections => prediction.Corrections;

        /// <summary>The time to the server and back; zero until it is known.</summary>
        public TimeSpan RoundTrip => TimeSpan.FromTicks((long)(state.RoundTripSeconds * TimeSpan.TicksPerSecond));

        /// <summary>Why the client has ended, safe to show; null until then.</summary>
        public string? EndReason { get; private set; }

        /// <summary>For <see cref="JoinOptions.SeatToken"/>; null without a seat.</summary>
        public byte[]? GetSeatToken()
        {
            fixed (byte* token = state.SeatToken)
                return Player.IsNone ? null : new ReadOnlySpan<byte>(token, 16).ToArray();
        }

        /// <summary>Takes what has arrived, sends the inputs, and predicts. It never waits.</summary>
        /// <returns>False once the client has ended. The replica stays readable.</returns>
        public bool Update()
        {
            UpdateCount++;
            int status;
            fixed (Native.State* into = &state)
                status = Native.mecs_update(Handle, into);
            (HasRejoined, IsRejoining) = (IsRejoining && status == Native.Ok, status == Native.Rejoining);
            if (status == (int)MecsError.Ended)
                EndReason ??= Native.LastError();
            else
                Native.Check(status);
            fixed (Native.Prediction* into = &prediction)
                Native.Check(Native.mecs_prediction(Handle, into));
            return EndReason == null;
        }

        /// <summary>
        /// Holds an input; call it each frame, before <see cref="Update"/>. A tick gets the latest value, with every
        /// flag and <c>bool</c> that was set since the tick before. While the client is not in a match, it is dropped.
        /// </summary>
        /// <exception cref="MecsException">If the client only watches, or the value is not valid.</exception>
        public void SetInput<T>(in T input) where T : unmanaged, IInput<TSchema>
        {
            fixed (T* value = &input)
                Native.Check(Native.mecs_set_input(Handle, Wire<T>.Number, value, (UIntPtr)sizeof(T)));
        }

        /// <summary>Queues an input for the next update, and returns the tick that it is to be applied in.</summary>
        /// <exception cref="MecsException">If it cannot be sent now, or is not valid.</exception>
        public Tick Send<T>(in T input) where T : unmanaged, IToServer<TSchema>
        {
            Native.Check(Send(in input, out ulong tick));
            return new Tick(tick);
        }

        /// <summary>Queues an input, unless the client is not in a match, only watches, or has sent too much.</summary>
        /// <exception cref="MecsException">If it is not valid, as with a float that is not finite.</exception>
        public bool TrySend<T>(in T input) where T : unmanaged, IToServer<TSchema>
        {
            int status = Send(in input, out _);
            return status != (int)MecsError.CannotSend && Native.Check(status) == Native.Ok;
        }

        private int Send<T>(in T input, out ulong tick) where T : unmanaged, IWire
        {
            fixed (T* value = &input)
            fixed (ulong* into = &tick)
                return Native.mecs_send(Handle, Wire<T>.Number, value, (UIntPtr)sizeof(T), into);
        }

        /// <summary>
        /// The server's handle for an entity of the scene. The two differ for a predicted spawn, which
        /// has none until the server has confirmed it.
        /// </summary>
        public Entity ServerEntity(Entity entity)
        {
            Entity found;
            Native.Check(Native.mecs_server_entity(Handle, entity.Bits, &found));
            return found;
        }

        /// <summary>What the last update corrected: a line for each predicted value that the server did not have.</summary>
        public string Audit() => Native.Audit(Handle);

        /// <summary>
        /// Whether the replica had exactly what the server lets this client see, in the last tick that
        /// arrived whole. Null if no recent tick did. It reads every value.
        /// </summary>
        public bool? CheckHash()
        {
            Native.Hashes hashes;
            int status = Native.Check(Native.mecs_check_hash(Handle, &hashes));
            return status == Native.Ok ? hashes.Server == hashes.Replica : null;
        }

        /// <summary>Makes the connection behave like a bad network from now on, also one to a game from <see cref="Host"/>.</summary>
        /// <exception cref="MecsException">If a number is out of its range.</exception>
        public void SetConditions(NetworkConditions conditions) => Native.Check(Native.mecs_set_conditions(Handle, &conditions));

        /// <summary>Gives up the seat once the reliable inputs have arrived. Keep updating until that returns false.</summary>
        public void Leave() => Native.Check(Native.mecs_leave(Handle));

        /// <summary>Leaves, after waiting up to two seconds for reliable inputs to arrive, and stops the server if this client started it.</summary>
        public void Dispose()
        {
            GC.SuppressFinalize(this);
            Native.Check(Close());
        }

        ~Client() => Close();

        private int Close()
        {
            ulong open = handle;
            (handle, state.IsReady) = (0, 0);
            return open == 0 ? Native.Ok : Native.mecs_close(open);
        }

        internal ulong Handle => handle != 0 ? handle : throw new ObjectDisposedException("Client");

        internal long UpdateCount { get; private set; }
    }
}
