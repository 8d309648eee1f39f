using System.Collections.Generic;
using Game;
using Mecs;
using UnityEngine;

/// <summary>Draws a sphere for each player. W, A, S and D move yours.</summary>
public sealed class GameView : MonoBehaviour
{
    [Tooltip("A server, such as 127.0.0.1:7777. Leave it empty to run one in this process.")]
    public string Address = "";

    private readonly Dictionary<Entity, Transform> views = new();
    private Client<Schema> client;

    // So that the game runs in any scene. Delete this once you have put the behaviour in one yourself.
    [RuntimeInitializeOnLoadMethod]
    private static void AddToScene() => new GameObject("Game").AddComponent<GameView>();

    private void OnEnable() => client = Address == ""
        ? Client<Schema>.Host(Application.dataPath + "/../../content")
        : Client<Schema>.Connect(Address);

    // Unity calls this before it reloads scripts, too.
    private void OnDisable()
    {
        client?.Dispose();
        client = null;
        foreach (Transform view in views.Values)
            if (view != null)
                Destroy(view.gameObject);
        views.Clear();
    }

    private void Update()
    {
        client?.SetInput(new Controls(new Vec2(Axis(KeyCode.A, KeyCode.D), Axis(KeyCode.S, KeyCode.W))));
        if (client == null || !client.Update())
        {
            Debug.LogWarning(client?.EndReason ?? "the client did not start: have you run `cargo run`?");
            enabled = false;
            return;
        }
        foreach (Entity entity in client.Scene.Removed<Position>())
            if (views.Remove(entity, out Transform view))
                Destroy(view.gameObject);
        foreach (Entity entity in client.Scene.Added<Position>())
            views.Add(entity, GameObject.CreatePrimitive(PrimitiveType.Sphere).transform);
        foreach (var (entity, view) in views)
            if (client.Scene.TryInterpolate(entity, out Position position))
                view.position = new Vector3(position.Value.X, position.Value.Y, 0);
    }

    private static float Axis(KeyCode less, KeyCode more) => (Input.GetKey(more) ? 1 : 0) - (Input.GetKey(less) ? 1 : 0);
}
