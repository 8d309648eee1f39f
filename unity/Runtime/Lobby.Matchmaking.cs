#nullable enable
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;

namespace Mecs
{
    // Parties, queues and ratings.
    public sealed partial class Lobby<TSchema>
    {
        private CancellationTokenSource? newestQueue;

        /// <summary>This player's party and invitations. Nothing announces a change, so ask every few seconds while they are shown.</summary>
        public async Task<PartyStatus> Party(CancellationToken cancel = default) => new(await Ask(cancel, "party"));

        /// <summary>Invites a player, by their account's id or their username. That makes a party if there is none. Only its leader may.</summary>
        public async Task<PartyStatus> Invite(string player, CancellationToken cancel = default) =>
            new(await Ask(cancel, "invite", player));

        /// <summary>Joins a party that has invited this player, and leaves any other.</summary>
        public async Task<PartyStatus> AcceptInvitation(string partyId, CancellationToken cancel = default) =>
            new(await Ask(cancel, "accept_invitation", partyId));

        public async Task<PartyStatus> DeclineInvitation(string partyId, CancellationToken cancel = default) =>
            new(await Ask(cancel, "decline_invitation", partyId));

        /// <summary>Removes a member, or takes an invitation back. Only the leader may.</summary>
        public async Task<PartyStatus> RemoveFromParty(string accountId, CancellationToken cancel = default) =>
            new(await Ask(cancel, "remove_from_party", accountId));

        /// <summary>If this player led the party, the next to have joined leads.</summary>
        public async Task<PartyStatus> LeaveParty(CancellationToken cancel = default) => new(await Ask(cancel, "leave_party"));

        public async Task<IReadOnlyList<QueueListing>> Queues(CancellationToken cancel = default) =>
            (await Ask(cancel, "queues")).List(answer => new QueueListing(answer));

        /// <summary>
        /// Waits in a queue for a match, and then for its world. Each member of a party makes this call. A player
        /// who still has a seat from that queue goes back to it. It cancels any earlier call that still waits.
        /// </summary>
        /// <param name="queue">It may be left out if the game has only one.</param>
        /// <param name="region">By default, the game's first.</param>
        /// <param name="cancel">Leaves the queue at once. A seat that was found just before is kept, for the next call.</param>
        public async Task<Client<TSchema>> Queue(string? queue = null, string? region = null, CancellationToken cancel = default)
        {
            var replaced = new CancellationTokenSource();
            using var either = CancellationTokenSource.CreateLinkedTokenSource(cancel, replaced.Token);
            Interlocked.Exchange(ref newestQueue, replaced)?.Cancel();
            return Adopt(await Ask(either.Token, "queue", queue, region));
        }

        /// <summary>Where this player is in matchmaking, to show while <see cref="Queue"/> waits.</summary>
        public async Task<QueueStatus> QueueStatus(CancellationToken cancel = default) => new(await Ask(cancel, "queue_status"));

        /// <summary>Makes <see cref="Queue"/> fail with <c>left_queue</c>. If it is too late, the answer has the match, and that call goes on to it.</summary>
        public async Task<QueueStatus> LeaveQueue(CancellationToken cancel = default) => new(await Ask(cancel, "leave_queue"));

        /// <summary>Gives up a seat that a queue gave, for good, so that the player can queue again. The result still changes their rating.</summary>
        public Task LeaveMatch(string matchId, CancellationToken cancel = default) => Ask(cancel, "leave_match", matchId);

        /// <summary>An account's rating in each of the game's queues. By default, this player's.</summary>
        public async Task<IReadOnlyList<QueueRating>> Ratings(string? accountId = null, CancellationToken cancel = default) =>
            (await Ask(cancel, "ratings", accountId)).List(answer => new QueueRating(answer));
    }
}
