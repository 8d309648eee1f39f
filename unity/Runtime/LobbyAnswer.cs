#nullable enable
using System;
using System.Collections.Generic;
using System.Globalization;

namespace Mecs
{
    /// <summary>Reads the words after a lobby's <c>ok</c>, in the order that <c>open_lobby</c> documents.</summary>
    internal sealed class LobbyAnswer
    {
        private readonly string[] words;
        private int next = 1;

        public LobbyAnswer(string[] words, ulong client) => (this.words, Client) = (words, client);

        /// <summary>The handle of the client that came with it, or 0.</summary>
        public ulong Client { get; }

        public bool HasMore => next < words.Length;

        public string Text() => words[next++];

        public string? TextOrNull() => Text() is { Length: > 0 } text ? text : null;

        public long Long() => long.Parse(Text(), CultureInfo.InvariantCulture);

        public int Int() => (int)Math.Min(Long(), int.MaxValue);

        public double Double() => double.Parse(Text(), CultureInfo.InvariantCulture);

        public List<T> List<T>(Func<LobbyAnswer, T> read)
        {
            var items = new List<T>();
            for (int left = Int(); left > 0; left--)
                items.Add(read(this));
            return items;
        }

        public List<string> Texts() => List(answer => answer.Text());
    }
}
