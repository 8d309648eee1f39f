using System.Diagnostics;
using System.Runtime.CompilerServices;
using Mecs;

static class Check
{
    public static void That(bool holds, [CallerArgumentExpression(nameof(holds))] string claim = "")
    {
        if (!holds)
            throw new Exception($"not so: {claim}");
    }

    public static void Same<T>(T found, T expected, [CallerArgumentExpression(nameof(found))] string what = "")
    {
        if (!EqualityComparer<T>.Default.Equals(found, expected))
            throw new Exception($"{what} is\n  {found}\nand not\n  {expected}");
    }

    public static T Throws<T>(Action action, string cause = "") where T : Exception
    {
        try
        {
            action();
        }
        catch (T error) when (error.Message.Contains(cause))
        {
            return error;
        }
        throw new Exception($"nothing threw {typeof(T).Name}: {cause}");
    }

    public static void Refused(MecsError error, string cause, Action action) =>
        Same(Throws<MecsException>(action, cause).Error, error);

    public static async Task Fails(string code, string cause, Task task)
    {
        await Task.WhenAny(task);
        Same(Throws<LobbyException>(() => task.GetAwaiter().GetResult(), cause).Code, code);
    }

    /// <summary>Starts a server that ends with its input, and so with this process.</summary>
    public static Process Serve(string program) =>
        Process.Start(new ProcessStartInfo(program) { UseShellExecute = false, RedirectStandardInput = true, RedirectStandardOutput = true });

    /// <summary>Updates until something holds, or for half a minute.</summary>
    public static void Until<S>(this Client<S> client, Func<bool> isDone, [CallerArgumentExpression(nameof(isDone))] string what = "")
        where S : struct, ISchema
    {
        for (int frame = 0; frame < 6000; frame++)
        {
            bool isLive = client.Update();
            if (isDone())
                return;
            if (!isLive)
                break;
            Thread.Sleep(5);
        }
        throw new Exception($"waited in vain for {what}: {client.EndReason}");
    }
}
