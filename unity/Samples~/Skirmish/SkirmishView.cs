#nullable disable
using System.Collections.Generic;
using Mecs;
using Skirmish;
using UnityEngine;

/// <summary>Draws each unit and base as a sphere. A right click sends the player's army there.</summary>
public sealed class SkirmishView : MonoBehaviour
{
    [Tooltip("The server. Leave it empty to play against bots, on a server in this process.")]
    public string Address = "127.0.0.1:7777";
    [Tooltip("Without an address: the path of game-example/content.")]
    public string ContentFolder = "";

    private readonly Dictionary<Entity, Transform> views = new();
    private Client<Schema> client;
    private bool isCameraPlaced;

    private void OnEnable() =>
        client = Address == "" ? Client<Schema>.Host(ContentFolder) : Client<Schema>.Connect(Address);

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
        if (client == null || !client.Update())
        {
            Debug.LogWarning(client?.EndReason ?? "the client did not start");
            enabled = false;
            return;
        }
        // The scene, unlike the replica, keeps a unit until it has been drawn all the way to its end.
        foreach (Entity entity in client.Scene.Removed<Body>())
            if (views.Remove(entity, out Transform view))
                Destroy(view.gameObject);
        foreach (Entity entity in client.Scene.Added<Body>())
            views.Add(entity, CreateView(entity));
        // The battlefield's Y runs south, and Unity's Z north.
        foreach (var (entity, view) in views)
            if (client.Scene.TryInterpolate(entity, out Position position))
                view.position = new Vector3(position.Value.X, 0, -position.Value.Y);

        if (!isCameraPlaced && client.IsReady && Army() is { Count: > 0 } army)
        {
            Vector3 above = views[army[0]].position + new Vector3(0, 40, 0);
            Camera.main.transform.SetPositionAndRotation(above, Quaternion.Euler(90, 0, 0));
            isCameraPlaced = true;
        }
        if (Input.GetMouseButtonDown(1))
        {
            Ray ray = Camera.main.ScreenPointToRay(Input.mousePosition);
            Vector3 goal = ray.GetPoint(-ray.origin.y / ray.direction.y);
            client.TrySend(new Command(Army(), new IntentAttack(new Vector2(goal.x, -goal.z))));
        }
    }

    private Transform CreateView(Entity entity)
    {
        client.Scene.TryGet(entity, out Body body);
        client.Scene.TryGet(entity, out Owner owner);
        GameObject view = GameObject.CreatePrimitive(PrimitiveType.Sphere);
        view.transform.localScale = Vector3.one * (2 * body.Radius);
        view.GetComponent<Renderer>().material.color = Color.HSVToRGB((float)owner.Team / Schema.MaxTeams, 1, 1);
        return view.transform;
    }

    /// <summary>As many of the player's units as one command takes.</summary>
    private EntityList100 Army()
    {
        SeatList8 seats = client.Scene.Singleton<Roster>().Seats;
        EntityList100 army = default;
        foreach (Entity unit in client.Scene.Entities<Kind>())
            if (army.Count < EntityList100.Capacity
                && client.Scene.TryGet(unit, out Owner owner)
                && (int)owner.Team < seats.Count
                && seats[(int)owner.Team].Player == client.Player)
                army.Add(unit);
        return army;
    }
}
