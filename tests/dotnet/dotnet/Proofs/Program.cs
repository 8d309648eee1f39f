// `.ci/dotnet` runs this. The first argument names the proof, and the second is the native library.
using System.Runtime.InteropServices;

NativeLibrary.SetDllImportResolver(typeof(Mecs.Entity).Assembly, (_, _, _) => NativeLibrary.Load(args[1]));
switch (args)
{
    case ["shapes", _, string server]:
        ShapesProof.Run(server);
        break;
    case ["cards", _, string server]:
        CardsProof.Run(server);
        break;
    case ["archers", _]:
        ArchersProof.Run();
        break;
    case ["skirmish", _, string address]:
        SkirmishProof.Run(address);
        break;
    default:
        throw new ArgumentException("give `shapes LIBRARY SERVER`, `cards LIBRARY SERVER`, `archers LIBRARY` or `skirmish LIBRARY ADDRESS`");
}
