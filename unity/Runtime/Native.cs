#nullable enable
using System;
using System.Runtime.InteropServices;
using System.Text;

namespace Mecs
{
    /// <summary>The C ABI of <c>mecs_net::abi</c>. Every argument is blittable, so nothing is marshalled.</summary>
    internal static unsafe class Native
    {
        public const uint Version = 3;

#if (UNITY_IOS || UNITY_TVOS || UNITY_VISIONOS) && !UNITY_EDITOR
        private const string Library = "__Internal";
#else
        private const string Library = "mecs_game";
#endif
        private const CallingConvention C = CallingConvention.Cdecl;

        // Outcomes that are no failure. The others are the values of MecsError.
        public const int Ok = 0, Absent = 1, Disabled = 2, Rejoining = 3;

        public enum List : uint { Entities, Spawned, Despawned, Holders, Added, Changed, Removed, Values, Messages, Hidden }

        public enum Method : uint { Get, Descendants, Within, Nearest, WithinBox, Cast }

        public struct Bytes
        {
            public void* Start;
            public UIntPtr Length;

            public Bytes(void* start, int length)
            {
                Start = start;
                Length = (UIntPtr)length;
            }
        }

        public struct Request
        {
            public uint Version, IsSpectator;
            public ulong Fingerprint;
            public Bytes Target, Ticket, MatchName, Account, SeatToken;
        }

        public struct Search
        {
            public Bytes Index;
            public int Number, Offset;
            public Method Method;
            public uint Radius;
            public Bytes First, Second;
        }

        public struct State
        {
            public ulong Now;
            public double InterpolatedTick, RoundTripSeconds;
            public uint Player, IsReady;
            public fixed byte SeatToken[16];
        }

        public struct Prediction
        {
            public double Tick;
            public ulong Corrections;
        }

        public struct Hashes
        {
            public ulong Tick, Server, Replica;
        }

        [DllImport(Library, CallingConvention = C)] public static extern int mecs_connect(Request* request, ulong* handle);
        [DllImport(Library, CallingConvention = C)] public static extern int mecs_host(Request* request, ulong* handle);
        [DllImport(Library, CallingConvention = C)] public static extern int mecs_update(ulong handle, State* state);
        [DllImport(Library, CallingConvention = C)] public static extern int mecs_scene(ulong handle, ulong* scene);
        [DllImport(Library, CallingConvention = C)] public static extern int mecs_list(ulong handle, List list, int number, void* items, UIntPtr capacity, UIntPtr* length);
        [DllImport(Library, CallingConvention = C)] public static extern int mecs_search(ulong handle, Search* search, void* items, UIntPtr capacity, UIntPtr* length);
        [DllImport(Library, CallingConvention = C)] public static extern int mecs_is_alive(ulong handle, ulong entity);
        [DllImport(Library, CallingConvention = C)] public static extern int mecs_get(ulong handle, int number, ulong key, void* value, UIntPtr size);
        [DllImport(Library, CallingConvention = C)] public static extern int mecs_interpolate(ulong handle, int number, ulong entity, void* value, UIntPtr size);
        [DllImport(Library, CallingConvention = C)] public static extern int mecs_prediction(ulong handle, Prediction* prediction);
        [DllImport(Library, CallingConvention = C)] public static extern int mecs_server_entity(ulong handle, ulong entity, Entity* found);
        [DllImport(Library, CallingConvention = C)] private static extern int mecs_audit(ulong handle, void* text, UIntPtr capacity, UIntPtr* length);
        [DllImport(Library, CallingConvention = C)] public static extern int mecs_set_input(ulong handle, int number, void* value, UIntPtr size);
        [DllImport(Library, CallingConvention = C)] public static extern int mecs_send(ulong handle, int number, void* value, UIntPtr size, ulong* tick);
        [DllImport(Library, CallingConvention = C)] public static extern int mecs_check_hash(ulong handle, Hashes* hashes);
        [DllImport(Library, CallingConvention = C)] public static extern int mecs_set_conditions(ulong handle, NetworkConditions* conditions);
        [DllImport(Library, CallingConvention = C)] public static extern int mecs_leave(ulong handle);
        [DllImport(Library, CallingConvention = C)] public static extern int mecs_close(ulong handle);
        [DllImport(Library, CallingConvention = C)] private static extern int mecs_lobby_open(Request* request, ulong* handle);
        [DllImport(Library, CallingConvention = C)] private static extern int mecs_lobby_ask(ulong lobby, void* words, UIntPtr length, ulong* question);
        [DllImport(Library, CallingConvention = C)] private static extern int mecs_lobby_answer(ulong question, void* words, UIntPtr capacity, UIntPtr* length, ulong* client);
        [DllImport(Library, CallingConvention = C)] public static extern int mecs_lobby_close(ulong handle);
        [DllImport(Library, CallingConvention = C)] private static extern int mecs_last_error(void* text, UIntPtr capacity, UIntPtr* length);

        public static int Check(int status) =>
            status >= 0 ? status : throw new MecsException((MecsError)status, LastError());

        public static string LastError() => Text(0, (_, text, capacity, length) => mecs_last_error(text, capacity, length));

        public static string Audit(ulong client) =>
            Text(client, (handle, text, capacity, length) => Check(mecs_audit(handle, text, capacity, length)));

        // These three are here since an async method cannot use pointers.
        public static ulong OpenLobby(ulong fingerprint, byte[] settings)
        {
            ulong lobby;
            fixed (byte* start = settings)
            {
                var request = new Request { Version = Version, Fingerprint = fingerprint, Target = new(start, settings.Length) };
                Check(mecs_lobby_open(&request, &lobby));
            }
            return lobby;
        }

        public static ulong Ask(ulong lobby, byte[] words)
        {
            ulong question;
            fixed (byte* start = words)
                Check(mecs_lobby_ask(lobby, start, (UIntPtr)words.Length, &question));
            return question;
        }

        /// <summary>Null until the answer has come.</summary>
        public static string? Answer(ulong question, out ulong client)
        {
            static int Copy(ulong question, void* text, UIntPtr capacity, UIntPtr* length)
            {
                ulong same;
                return Check(mecs_lobby_answer(question, text, capacity, length, &same));
            }

            UIntPtr length;
            fixed (ulong* into = &client)
                return Check(mecs_lobby_answer(question, null, UIntPtr.Zero, &length, into)) == Ok ? Text(question, Copy) : null;
        }

        // It is given the handle, since a lambda that captured that would be garbage.
        private delegate int CopyText(ulong handle, void* text, UIntPtr capacity, UIntPtr* length);

        private static string Text(ulong handle, CopyText copy)
        {
            UIntPtr length;
            copy(handle, null, UIntPtr.Zero, &length);
            if (length == UIntPtr.Zero)
                return "";
            var text = new byte[(int)length];
            fixed (byte* start = text)
                copy(handle, start, length, &length);
            return Encoding.UTF8.GetString(text);
        }
    }
}
