#nullable enable
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;

namespace Mecs
{
    // Logging in, and looking after the account.
    public sealed partial class Lobby<TSchema>
    {
        /// <summary>
        /// Logs in as the guest whose tokens are in the folder, or else as a new one with this name. For a
        /// guest who is banned it fails with <c>banned</c>, and keeps the tokens.
        /// </summary>
        public async Task<PlayerAccount> LogInAsGuest(string name, CancellationToken cancel = default) =>
            new(await Ask(cancel, "guest", name));

        /// <summary>Goes on with the folder's newest login by a password or a provider. Null if there is none, or it is over.</summary>
        public async Task<PlayerAccount?> Resume(CancellationToken cancel = default) =>
            await Ask(cancel, "resume") is { HasMore: true } answer ? new PlayerAccount(answer) : null;

        public async Task<PlayerAccount> LogIn(string username, string password, CancellationToken cancel = default) =>
            new(await Ask(cancel, "log_in", username, password));

        /// <summary>Makes an account with a password, and logs in to it.</summary>
        public async Task<PlayerAccount> SignUp(string username, string password, CancellationToken cancel = default) =>
            new(await Ask(cancel, "sign_up", username, password));

        /// <summary>Gives the guest a username and a password. It keeps its id, its data and its login.</summary>
        public async Task<PlayerAccount> Upgrade(string username, string password, CancellationToken cancel = default) =>
            new(await Ask(cancel, "upgrade", username, password));

        /// <summary>Replaces the password, and ends the account's other logins.</summary>
        public Task ChangePassword(string oldPassword, string newPassword, CancellationToken cancel = default) =>
            Ask(cancel, "change_password", oldPassword, newPassword);

        /// <summary>Sets a password with a code from the operator, and logs in. An account that has no username gets this one.</summary>
        public async Task<PlayerAccount> ResetPassword(string code, string username, string password, CancellationToken cancel = default) =>
            new(await Ask(cancel, "reset_password", code, username, password));

        /// <summary>Ends this login, or all of the account's. A guest cannot come back after this.</summary>
        public Task LogOut(bool everywhere = false, CancellationToken cancel = default) =>
            Ask(cancel, "log_out", Word(everywhere));

        /// <summary>All that the platform keeps about this player, as JSON.</summary>
        public async Task<string> Export(CancellationToken cancel = default) => (await Ask(cancel, "export")).Text();

        /// <summary>Deletes the account for good, with its data, scores, ratings and events. If it has a password, give that.</summary>
        public Task DeleteAccount(string? password = null, CancellationToken cancel = default) =>
            Ask(cancel, "delete_account", password);

        /// <summary>The names of the OpenID Connect providers that players may sign in with.</summary>
        public async Task<IReadOnlyList<string>> Providers(CancellationToken cancel = default) =>
            (await Ask(cancel, "providers")).Texts();

        /// <summary>Gives the page to open in the player's browser. Call <see cref="FinishSignIn"/> next, within 10 minutes.</summary>
        /// <param name="provider">One of <see cref="Providers"/>.</param>
        /// <param name="name">What to call the account if it is new.</param>
        /// <param name="returnUrl">A deep link among the provider's <c>return_urls</c>. With none, the browser comes back to a loopback port.</param>
        /// <param name="cancel">Gives up.</param>
        public async Task<string> BeginSignIn(string provider, string name, string? returnUrl = null, CancellationToken cancel = default) =>
            (await Ask(cancel, "begin_sign_in", provider, name, returnUrl)).Text();

        /// <summary>As <see cref="BeginSignIn"/>, but ties the provider's account to this one. If that has a password, give it.</summary>
        public async Task<string> BeginLink(string provider, string? password = null, string? returnUrl = null, CancellationToken cancel = default) =>
            (await Ask(cancel, "begin_link", provider, password, returnUrl)).Text();

        /// <summary>Finishes the newest sign-in or link, given the deep link that opened the game. With none, it waits for the browser.</summary>
        public async Task<PlayerAccount> FinishSignIn(string? returnedUrl = null, CancellationToken cancel = default) =>
            new(await Ask(cancel, "finish_sign_in", returnedUrl));

        /// <summary>For <c>Authorization: Bearer</c> on the platform's other routes. It expires, so ask before each use.</summary>
        public async Task<string> AccessToken(CancellationToken cancel = default) => (await Ask(cancel, "access_token")).Text();
    }
}
