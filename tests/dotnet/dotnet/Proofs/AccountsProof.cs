using System.Text;
using System.Text.RegularExpressions;
using Mecs;
using Skirmish;
using static Check;

/// <summary>Looks after accounts on a real platform, and signs in at a real OpenID provider.</summary>
static class AccountsProof
{
    private const string DeepLink = "skirmish://signed-in";

    private static readonly HttpClient Http = new(new HttpClientHandler { UseProxy = false, UseCookies = false, AllowAutoRedirect = false });

    public static async Task Run(string url, string folder)
    {
        Lobby<Schema> Open(string name) => new(url, "skirmish", Path.Combine(folder, name));
        using Lobby<Schema> lobby = Open("first"), other = Open("other");
        string username = Path.GetFileName(folder);
        await Ban(lobby, url);
        await Resume(() => Open("kept"), username + "-kept");
        await SignIn(lobby, other, username);
        await Passwords(lobby, other, username, url);
        Console.WriteLine("accounts: a ban is shown and lifted, a login is kept, players sign in and link, and a password is changed and reset before its account is deleted");
    }

    private static async Task Ban(Lobby<Schema> lobby, string url)
    {
        string id = (await lobby.LogInAsGuest("Ada")).Id;
        using Client<Schema> client = await lobby.QuickJoin("quick");
        await Operate(url, $"accounts/{id}/ban", """{ "reason": "rude" }""");
        client.Until(() => client.EndReason != null);
        That(client.EndReason.Contains("banned: rude"));
        await Fails("banned", "rude", lobby.QuickJoin());
        await Fails("banned", "rude", lobby.LogInAsGuest("Another"));
        await Operate(url, $"accounts/{id}/unban");
        Same((await lobby.LogInAsGuest("Another")).Id, id);
    }

    private static async Task Resume(Func<Lobby<Schema>> open, string login)
    {
        using Lobby<Schema> first = open(), later = open();
        string guestId = (await first.LogInAsGuest("Ada")).Id;
        Same(await first.Resume(), null);
        string id = (await first.SignUp(login, "long enough")).Id;
        Same((await later.Resume()).Id, id);
        id = (await first.FinishSignIn(await Browse(await first.BeginSignIn("acme", "Ada", DeepLink), login))).Id;
        Same((await later.Resume()).Id, id);
        await later.LogOut();
        Same(await first.Resume(), null);
        Same((await later.LogInAsGuest("Another")).Id, guestId);
    }

    private static async Task SignIn(Lobby<Schema> guest, Lobby<Schema> other, string login)
    {
        Same((await other.Providers()).Single(), "acme");
        await Fails("local", "begin a sign-in", other.FinishSignIn());
        await Fails("invalid", "return_url", other.BeginSignIn("acme", "Bob", "another://game"));
        await other.BeginSignIn("acme", "Bob");
        using (var cancel = new CancellationTokenSource(TimeSpan.FromMilliseconds(50)))
            Throws<OperationCanceledException>(() => other.FinishSignIn(cancel: cancel.Token).GetAwaiter().GetResult());

        string id = (await guest.LogInAsGuest("Ada")).Id;
        Task<string> shown = Browse(await guest.BeginLink("acme"), login);
        PlayerAccount linked = await guest.FinishSignIn();
        That((await shown).StartsWith("You are signed in"));
        PlayerAccount kept = await guest.LogInAsGuest("Another");
        Same((linked.Id, linked.IsGuest, kept.Id, kept.IsGuest), (id, false, id, false));

        string returned = await Browse(await other.BeginSignIn("acme", "Bob", DeepLink), login);
        await Fails("not_found", "sign-in", other.FinishSignIn(DeepLink + "?state=another"));
        Same((await other.FinishSignIn(returned)).Id, id);
        That((await other.Export()).Contains($"\"subject\":\"{login}\""));

        shown = Browse(await other.BeginSignIn("acme", "Bob"), login + "-bob");
        PlayerAccount made = await other.FinishSignIn();
        await shown;
        Same((made.Name, made.IsGuest), ("Bob", false));
        await other.DeleteAccount();

        // Logging out just after a link must end the login that is in the folder.
        await guest.FinishSignIn(await Browse(await guest.BeginLink("acme", returnUrl: DeepLink), login));
        await guest.LogOut();
        await Fails("local", "log in first", guest.Party());
        That((await guest.LogInAsGuest("Another")).Id != id);
    }

    private static async Task Passwords(Lobby<Schema> lobby, Lobby<Schema> other, string username, string url)
    {
        string id = (await lobby.SignUp(username, "the first one")).Id;
        await other.LogIn(username, "the first one");
        await Fails("forbidden", "old password", lobby.ChangePassword("not that one", "the second one"));
        await lobby.ChangePassword("the first one", "the second one");
        await Fails("unauthenticated", "", other.Party());
        await other.LogOut();
        await other.LogIn(username, "the second one");
        await lobby.LogOut(everywhere: true);
        await Fails("unauthenticated", "", other.Party());

        string code = Regex.Match(await Operate(url, $"accounts/{id}/reset-code"), "\"code\":\"(.*?)\"").Groups[1].Value;
        Same((await lobby.ResetPassword(code, username, "the third one")).Id, id);
        await Fails("forbidden", "password", lobby.DeleteAccount());
        await lobby.DeleteAccount("the third one");
        await Fails("local", "log in first", lobby.Export());
        await Fails("unauthenticated", "", lobby.LogIn(username, "the third one"));
    }

    private static async Task<string> Operate(string url, string path, string json = "")
    {
        using var request = new HttpRequestMessage(HttpMethod.Post, $"{url}/v1/{path}") { Content = new StringContent(json, Encoding.UTF8, "application/json") };
        request.Headers.Add("Authorization", "Bearer " + Environment.GetEnvironmentVariable("MECS_PLATFORM_OPERATOR_TOKEN"));
        return await (await Http.SendAsync(request)).EnsureSuccessStatusCode().Content.ReadAsStringAsync();
    }

    /// <summary>Stands in for a browser: fills in the provider's forms, and gives the last page or the deep link.</summary>
    private static async Task<string> Browse(string address, string login)
    {
        var cookies = new Dictionary<string, string>();
        var request = new HttpRequestMessage(HttpMethod.Get, address);
        for (int step = 0; step < 20; step++)
        {
            request.Headers.TryAddWithoutValidation("Cookie", string.Join("; ", cookies.Values));
            using HttpResponseMessage response = await Http.SendAsync(request);
            if (response.Headers.TryGetValues("Set-Cookie", out IEnumerable<string> lines))
                foreach (string line in lines)
                    cookies[line.Split('=')[0]] = line.Split(';')[0];
            if (response.Headers.TryGetValues("Location", out lines))
            {
                if (lines.Single().StartsWith(DeepLink))
                    return lines.Single();
                request = new(HttpMethod.Get, new Uri(request.RequestUri, lines.Single()));
                continue;
            }
            string page = await response.Content.ReadAsStringAsync();
            Match form = Regex.Match(page, "action=\"(.*?)\".*?name=\"prompt\" value=\"(.*?)\"", RegexOptions.Singleline);
            if (!form.Success)
                return page;
            var fields = new Dictionary<string, string> { ["prompt"] = form.Groups[2].Value, ["login"] = login, ["password"] = "anything" };
            request = new(HttpMethod.Post, form.Groups[1].Value) { Content = new FormUrlEncodedContent(fields) };
        }
        throw new Exception("the provider's pages have no end");
    }
}
