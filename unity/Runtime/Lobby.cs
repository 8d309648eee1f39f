#nullable enable
using System;
using System.Collections.Generic;
using System.Globalization;
using System.Threading;
using System.Threading.Tasks;

namespace Mecs
{
    /// <summary>
    /// Logs a player in to the MECS platform, and gets them into one game's matches. The library does the
    /// work on threads of its own, so no call blocks. A task fails with a <see cref="LobbyException"/>.
    /// </summary>
    /// <typeparam name="TSchema">The generated <c>Schema</c>.</typeparam>
    public sealed class Lobby<TSchema> : IDisposable where TSchema : struct, ISchema
    {
        private const int PollMilliseconds = 10;
        private const int WordsPerMatch = 5;

        private readonly ulong handle;
        private int isDisposed;

        /// <summary>This sends nothing. The library needs a <c>lobby</c> in its <c>export_client!</c>.</summary>
        /// <param name="url">The platform, such as <c>"http://127.0.0.1:7700"</c>.</param>
        /// <param name="game">The game's name there.</param>
        /// <param name="folder">Where to keep a guest's login and the game's files. Use one for each platform.</param>
        public Lobby(string url, string game, string folder) =>
            handle = Native.OpenLobby(default(TSchema).Fingerprint, Joined(url, game, folder));

        /// <summary>Logs in as the guest whose tokens are in the folder, or else as a new one with this name.</summary>
        public async Task<PlayerAccount> LogInAsGuest(string name, CancellationToken cancel = default) =>
            new((await Ask(cancel, "guest", name)).Words);

        public async Task<PlayerAccount> LogIn(string username, string password, CancellationToken cancel = default) =>
            new((await Ask(cancel, "log_in", username, password)).Words);

        /// <summary>Makes an account with a password, and logs in to it.</summary>
        public async Task<PlayerAccount> SignUp(string username, string password, CancellationToken cancel = default) =>
            new((await Ask(cancel, "sign_up", username, password)).Words);

        /// <summary>Gives the guest a username and a password. It keeps its id, its data and its login.</summary>
        public async Task<PlayerAccount> Upgrade(string username, string password, CancellationToken cancel = default) =>
            new((await Ask(cancel, "upgrade", username, password)).Words);

        /// <summary>A page of the running, public matches, oldest first, and the <c>after</c> of the next page if there is one.</summary>
        public async Task<(List<MatchListing> Items, string? Next)> Matches(
            string? mode = null, string? titlePart = null, string? after = null, CancellationToken cancel = default)
        {
            string[] words = (await Ask(cancel, "matches", mode, titlePart, after)).Words;
            var items = new List<MatchListing>();
            for (int at = 1; at < words.Length; at += WordsPerMatch)
                items.Add(new(words, at));
            return (items, words[0] == "" ? null : words[0]);
        }

        /// <summary>Makes a match, with a seat reserved for this player. <see cref="Join"/> it next.</summary>
        public async Task<MatchListing> CreateMatch(
            string title, string? mode = null, int? playersMax = null, bool isPrivate = false, CancellationToken cancel = default) =>
            new((await Ask(cancel, "create_match", mode, title, playersMax?.ToString(CultureInfo.InvariantCulture), Word(isPrivate))).Words, 0);

        /// <summary>Takes a seat in any match of a mode, and waits for its world. It retries for a minute after a transient failure.</summary>
        public async Task<Client<TSchema>> QuickJoin(string? mode = null, CancellationToken cancel = default) =>
            Adopt(await Ask(cancel, "quick_join", mode));

        /// <summary>Takes a seat in one match, or watches it, as <see cref="QuickJoin"/> does.</summary>
        public async Task<Client<TSchema>> Join(string matchId, bool isSpectator = false, CancellationToken cancel = default) =>
            Adopt(await Ask(cancel, "join", matchId, Word(isSpectator)));

        /// <summary>The path of each of a match's files, such as art, by name. Joining has downloaded them already.</summary>
        public async Task<Dictionary<string, string>> Files(string matchId, CancellationToken cancel = default)
        {
            string[] words = (await Ask(cancel, "files", matchId)).Words;
            var paths = new Dictionary<string, string>();
            for (int at = 0; at < words.Length; at += 2)
                paths.Add(words[at], words[at + 1]);
            return paths;
        }

        /// <summary>For <c>Authorization: Bearer</c> on the platform's other routes. It expires, so ask before each use.</summary>
        public async Task<string> AccessToken(CancellationToken cancel = default) =>
            (await Ask(cancel, "access_token")).Words[0];

        /// <summary>Cancels the tasks that are under way. Its clients go on.</summary>
        public void Dispose()
        {
            GC.SuppressFinalize(this);
            Close();
        }

        ~Lobby() => Close();

        private void Close()
        {
            if (Interlocked.Exchange(ref isDisposed, 1) == 0 && handle != 0)
                Native.mecs_lobby_close(handle);
        }

        private async Task<(string[] Words, ulong Client)> Ask(CancellationToken cancel, params string?[] words)
        {
            if (Volatile.Read(ref isDisposed) != 0)
                throw new ObjectDisposedException("Lobby");
            cancel.ThrowIfCancellationRequested();
            using var question = new Question(Native.Ask(handle, Joined(words)));
            while (true)
            {
                await Task.Delay(PollMilliseconds, cancel);
                // The wait may have ended just before the caller gave up, and nobody would own the client.
                cancel.ThrowIfCancellationRequested();
                if (Volatile.Read(ref isDisposed) != 0)
                    throw new OperationCanceledException("the lobby was disposed of");
                if (Native.Answer(question.Handle, out ulong client)?.Split('\0') is string[] answer)
                    return answer[0] == "ok" ? (answer.AsSpan(1).ToArray(), client) : throw new LobbyException(answer[0], answer[1]);
            }
        }

        private static Client<TSchema> Adopt((string[] Words, ulong Client) answer) => new(answer.Client, answer.Words[0]);

        private static string Word(bool value) => value ? "true" : "false";

        private static byte[] Joined(params string?[] words) =>
            Array.Exists(words, word => word?.IndexOf('\0') >= 0)
                ? throw new ArgumentException("the text holds a NUL")
                : Inline.StrictUtf8.GetBytes(string.Join("\0", words));

        // Unity drops tasks when it reloads scripts. The finalizer then gives up the question, and so its seat.
        private sealed class Question : IDisposable
        {
            public readonly ulong Handle;

            public Question(ulong handle) => Handle = handle;

            public void Dispose()
            {
                GC.SuppressFinalize(this);
                Native.mecs_lobby_close(Handle);
            }

            ~Question() => Native.mecs_lobby_close(Handle);
        }
    }

    /// <summary>An account on the platform.</summary>
    public sealed class PlayerAccount
    {
        internal PlayerAccount(string[] words) => (Id, Name, IsGuest) = (words[0], words[1], words[2] == "true");

        public string Id { get; }
        /// <summary>The username, or what a guest calls itself.</summary>
        public string Name { get; }
        public bool IsGuest { get; }
    }

    /// <summary>A match, as the platform's directory shows it.</summary>
    public sealed class MatchListing
    {
        internal MatchListing(string[] words, int at)
        {
            (Id, Mode, Title) = (words[at], words[at + 1], words[at + 2]);
            Players = int.Parse(words[at + 3], CultureInfo.InvariantCulture);
            PlayersMax = int.Parse(words[at + 4], CultureInfo.InvariantCulture);
        }

        public string Id { get; }
        public string Mode { get; }
        /// <summary>A player's own text, so show it with rich text off.</summary>
        public string Title { get; }
        /// <summary>The seats that are taken or reserved.</summary>
        public int Players { get; }
        public int PlayersMax { get; }
    }

    /// <summary>The platform or its game server refused, or could not be reached. The message names the cause.</summary>
    public sealed class LobbyException : Exception
    {
        internal LobbyException(string code, string message) : base(message) => Code = code;

        /// <summary>
        /// The platform's code, such as <c>unauthenticated</c> or <c>match_full</c>; or <c>unreachable</c>;
        /// <c>connection</c> for the game server; or <c>local</c> for a fault on this side.
        /// </summary>
        public string Code { get; }
    }
}
