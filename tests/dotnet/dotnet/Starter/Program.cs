// Presses Play in a project from `mecs new`, and holds D down. The argument is its `Assets` folder.
using System;
using System.Linq;
using System.Reflection;
using System.Threading;
using UnityEngine;

(Application.dataPath, Input.HeldKey) = (args[0], KeyCode.D);
typeof(GameView).GetMethods(BindingFlags.Static | BindingFlags.NonPublic)
    .Single(method => method.IsDefined(typeof(RuntimeInitializeOnLoadMethodAttribute))).Invoke(null, null);
Action Hook(string name) => (Action)Delegate.CreateDelegate(typeof(Action), GameObject.Behaviours.Single(), name);

Hook("OnEnable")();
for (int frame = 0; !GameObject.All.Any(sphere => sphere.transform.position is { x: > 1, y: 0 }); frame++)
{
    if (frame == 6000)
        throw new Exception("no sphere went east");
    Hook("Update")();
    Thread.Sleep(5);
}
Hook("OnDisable")();
Console.WriteLine("template: a key moved the player's sphere (against a stand-in for Unity)");
