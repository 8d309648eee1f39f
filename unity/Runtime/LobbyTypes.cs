#nullable enable
using System;
using System.Collections.Generic;

// What a lobby gives. Plain names such as `Party` and `Rating` are left for games' own types.
namespace Mecs
{
    /// <summary>An account on the platform.</summary>
    public sealed class PlayerAccount
    {
        internal PlayerAccount(LobbyAnswer answer) => (Id, Name, IsGuest) = (answer.Text(), answer.Text(), answer.Text() == "true");

        public string Id { get; }
        /// <summary>The username, or what a guest calls itself. Show it with rich text off.</summary>
        public string Name { get; }
        /// <summary>Whether it has neither a password nor a provider.</summary>
        public bool IsGuest { get; }
    }

    /// <summary>A match, as the platform's directory shows it.</summary>
    public sealed class MatchListing
    {
        internal MatchListing(LobbyAnswer answer) =>
            (Id, Mode, Title, Players, PlayersMax) = (answer.Text(), answer.Text(), answer.Text(), answer.Int(), answer.Int());

        public string Id { get; }
        public string Mode { get; }
        /// <summary>A player's own text, so show it with rich text off.</summary>
        public string Title { get; }
        /// <summary>The seats that are taken or reserved.</summary>
        public int Players { get; }
        public int PlayersMax { get; }
    }

    /// <summary>A player's party, and their invitations to others.</summary>
    public sealed class PartyStatus
    {
        internal PartyStatus(LobbyAnswer answer)
        {
            Id = answer.TextOrNull();
            Members = answer.List(it => new PlayerAccount(it));
            Invited = answer.List(it => new PlayerAccount(it));
            Invitations = answer.List(it => new PartyInvitation(it));
        }

        /// <summary>Null if the player is in no party.</summary>
        public string? Id { get; }
        /// <summary>In the order that they joined. The first is the leader.</summary>
        public IReadOnlyList<PlayerAccount> Members { get; }
        /// <summary>Those who have yet to answer this party.</summary>
        public IReadOnlyList<PlayerAccount> Invited { get; }
        /// <summary>What other parties offer this player, newest first.</summary>
        public IReadOnlyList<PartyInvitation> Invitations { get; }
    }

    /// <summary>An offer of a place in a party.</summary>
    public sealed class PartyInvitation
    {
        internal PartyInvitation(LobbyAnswer answer) =>
            (PartyId, From, ExpiresAt) = (answer.Text(), new PlayerAccount(answer), DateTimeOffset.FromUnixTimeMilliseconds(answer.Long()));

        public string PartyId { get; }
        public PlayerAccount From { get; }
        public DateTimeOffset ExpiresAt { get; }
    }

    /// <summary>One of the game's queues.</summary>
    public sealed class QueueListing
    {
        internal QueueListing(LobbyAnswer answer) =>
            (Name, Mode, Teams, TeamSize, Players, Regions) = (answer.Text(), answer.Text(), answer.Int(), answer.Int(), answer.Int(), answer.Texts());

        public string Name { get; }
        public string Mode { get; }
        public int Teams { get; }
        /// <summary>The players of a team, and so the largest party.</summary>
        public int TeamSize { get; }
        /// <summary>The players in it, in all regions.</summary>
        public int Players { get; }
        /// <summary>The regions to choose from, if the game has any.</summary>
        public IReadOnlyList<string> Regions { get; }
    }

    /// <summary>Where a player is in matchmaking. With neither property, they are in no queue.</summary>
    public sealed class QueueStatus
    {
        internal QueueStatus(LobbyAnswer answer)
        {
            string kind = answer.Text();
            Waiting = kind == "waiting" ? new QueuePlace(answer) : null;
            Matched = kind == "matched" ? new QueueSeat(answer) : null;
        }

        public QueuePlace? Waiting { get; }
        /// <summary>Set from when they have a match, until it ends or they lose their seat.</summary>
        public QueueSeat? Matched { get; }
    }

    /// <summary>A player's place in a queue.</summary>
    public sealed class QueuePlace
    {
        internal QueuePlace(LobbyAnswer answer) =>
            (Game, Queue, Region, Seconds, Window, Absent) = (answer.Text(), answer.Text(), answer.TextOrNull(), answer.Int(), answer.Int(), answer.Texts());

        public string Game { get; }
        public string Queue { get; }
        public string? Region { get; }
        /// <summary>For how long they have waited. A party counts from when its last member entered.</summary>
        public int Seconds { get; }
        /// <summary>How far from their rating the others may now be.</summary>
        public int Window { get; }
        /// <summary>The account ids of the party's members who are not waiting in this queue. It is matched once there are none.</summary>
        public IReadOnlyList<string> Absent { get; }
    }

    /// <summary>A seat that a queue has given.</summary>
    public sealed class QueueSeat
    {
        internal QueueSeat(LobbyAnswer answer) => (Game, Queue, MatchId, Team) = (answer.Text(), answer.Text(), answer.Text(), answer.Int());

        public string Game { get; }
        public string Queue { get; }
        public string MatchId { get; }
        /// <summary>From 0.</summary>
        public int Team { get; }
    }

    /// <summary>A player's skill in one queue.</summary>
    public sealed class QueueRating
    {
        internal QueueRating(LobbyAnswer answer) => (Queue, Rating, Deviation, Matches) = (answer.Text(), answer.Double(), answer.Double(), answer.Int());

        public string Queue { get; }
        /// <summary>It starts at 1,500.</summary>
        public double Rating { get; }
        /// <summary>How unsure that is, as a standard deviation. It starts at 500.</summary>
        public double Deviation { get; }
        /// <summary>The results that it comes from.</summary>
        public int Matches { get; }
    }
}
