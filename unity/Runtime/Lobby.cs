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
    public sealed partial class Lobby<TSchema> : IDisposable where TSchema : struct, ISchema
    {
        private const int PollMilliseconds = 10;

        private readonly ulong handle;
        private int isDisposed;

        /// <summary>This sends nothing. The library needs a <c>lobby</c> in its <c>export_client!</c>.</summary>
        /// <param name="url">The platform, such as <c>"http://127.0.0.1:7700"</c>.</param>
        /// <param name="game">The game's name there.</param>
        /// <param name="folder">Where to keep logins and the game's files. Use one for each platform.</param>
        public Lobby(string url, string game, string folder) =>
            handle = Native.OpenLobby(default(TSchema).Fingerprint, Joined(url, game, folder));

        /// <summary>A page of the running, public matches, oldest first, and the <c>after</c> of the next page if there is one.</summary>
        public async Task<(List<MatchListing> Items, string? Next)> Matches(
            string? mode = null, string? titlePart = null, string? after = null, CancellationToken cancel = default)
        {
            LobbyAnswer answer = await Ask(cancel, "matches", mode, titlePart, after);
            string? next = answer.TextOrNull();
            var items = new List<MatchListing>();
            while (answer.HasMore)
                items.Add(new(answer));
            return (items, next);
        }

        /// <summary>Makes a match, with a seat reserved for this player. <see cref="Join"/> it next.</summary>
        public async Task<MatchListing> CreateMatch(
            string title, string? mode = null, int? playersMax = null, bool isPrivate = false, CancellationToken cancel = default) =>
            new(await Ask(cancel, "create_match", mode, title, playersMax?.ToString(CultureInfo.InvariantCulture), Word(isPrivate)));

        /// <summary>Takes a seat in any match of a mode, and waits for its world. It retries for a minute after a transient failure.</summary>
        public async Task<Client<TSchema>> QuickJoin(string? mode = null, CancellationToken cancel = default) =>
            Adopt(await Ask(cancel, "quick_join", mode));

        /// <summary>Takes a seat in one match, or watches it, as <see cref="QuickJoin"/> does.</summary>
        public async Task<Client<TSchema>> Join(string matchId, bool isSpectator = false, CancellationToken cancel = default) =>
            Adopt(await Ask(cancel, "join", matchId, Word(isSpectator)));

        /// <summary>The path of each of a match's files, such as art, by name. Joining has downloaded them already.</summary>
        public async Task<Dictionary<string, string>> Files(string matchId, CancellationToken cancel = default)
        {
            LobbyAnswer answer = await Ask(cancel, "files", matchId);
            var paths = new Dictionary<string, string>();
            while (answer.HasMore)
                paths.Add(answer.Text(), answer.Text());
            return paths;
        }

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

        private async Task<LobbyAnswer> Ask(CancellationToken cancel, params string?[] words)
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
                    return answer[0] == "ok" ? new LobbyAnswer(answer, client) : throw new LobbyException(answer[0], answer[1]);
            }
        }

        private static Client<TSchema> Adopt(LobbyAnswer answer) => new(answer.Client, answer.Text());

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
}
