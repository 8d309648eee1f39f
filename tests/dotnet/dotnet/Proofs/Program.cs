// `.ci/dotnet` runs this on .NET and on Mono. The first argument names the proof.
using System.Runtime.InteropServices;

// Where the library is linked statically, as on iOS, one missing symbol fails the whole build.
Marshal.PrelinkAll(typeof(Mecs.Entity).Assembly.GetType("Mecs.Native", throwOnError: true));
switch (args)
{
    case ["shapes", string server]:
        ShapesProof.Run(server);
        break;
    case ["cards", string server]:
        CardsProof.Run(server);
        break;
    case ["archers"]:
        ArchersProof.Run();
        break;
    case ["skirmish", string address]:
        SkirmishProof.Run(address);
        break;
    case ["lobby", string url, string folder, string pidFile]:
        await LobbyProof.Run(url, folder, pidFile);
        break;
    case ["queues", string url, string folder]:
        await QueuesProof.Run(url, folder);
        break;
    case ["accounts", string url, string folder]:
        await AccountsProof.Run(url, folder);
        break;
    default:
        throw new ArgumentException("give `shapes SERVER`, `cards SERVER`, `archers`, `skirmish ADDRESS`, `lobby URL FOLDER PID_FILE`, `queues URL FOLDER` or `accounts URL FOLDER`");
}
