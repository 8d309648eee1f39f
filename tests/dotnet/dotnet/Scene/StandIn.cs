// The little of Unity's API that the package, its sample and the template use. It draws nothing.
#nullable disable
using System;
using System.Collections.Generic;

namespace UnityEngine
{
    public struct Vector2 { public float x, y; public Vector2(float x, float y) => (this.x, this.y) = (x, y); }
    public struct Vector2Int { public int x, y; public Vector2Int(int x, int y) => (this.x, this.y) = (x, y); }
    public struct Vector3Int { public int x, y, z; public Vector3Int(int x, int y, int z) => (this.x, this.y, this.z) = (x, y, z); }
    public struct Vector4 { public float x, y, z, w; public Vector4(float x, float y, float z, float w) => (this.x, this.y, this.z, this.w) = (x, y, z, w); }

    public struct Vector3
    {
        public float x, y, z;
        public Vector3(float x, float y, float z) => (this.x, this.y, this.z) = (x, y, z);
        public static Vector3 one => new(1, 1, 1);
        public static Vector3 operator +(Vector3 a, Vector3 b) => new(a.x + b.x, a.y + b.y, a.z + b.z);
        public static Vector3 operator *(Vector3 a, float b) => new(a.x * b, a.y * b, a.z * b);
    }

    public struct Quaternion
    {
        public float x, y, z, w;
        public Quaternion(float x, float y, float z, float w) => (this.x, this.y, this.z, this.w) = (x, y, z, w);
        public static Quaternion Euler(float x, float y, float z) => default;
    }

    public struct Ray
    {
        public Vector3 origin, direction;
        public Vector3 GetPoint(float distance) => origin + direction * distance;
    }

    public struct Color { public static Color HSVToRGB(float h, float s, float v) => default; }
    public enum PrimitiveType { Sphere }
    public class TooltipAttribute : Attribute { public TooltipAttribute(string tooltip) { } }
    public class RuntimeInitializeOnLoadMethodAttribute : Attribute { }
    public enum KeyCode { None, A, D, S, W }
    public static class Application { public static string dataPath; }
    public class Material { public Color color; }
    public class Renderer { public Material material = new(); }
    public static class Debug { public static void LogWarning(object message) => throw new Exception($"{message}"); }

    public class MonoBehaviour
    {
        public bool enabled;
        public static void Destroy(GameObject target) => GameObject.All.Remove(target);
    }

    public class Transform
    {
        public GameObject gameObject;
        public Vector3 position, localScale;
        public void SetPositionAndRotation(Vector3 position, Quaternion rotation) => this.position = position;
    }

    public class GameObject
    {
        public static readonly List<GameObject> All = new();
        public static readonly List<MonoBehaviour> Behaviours = new();
        public Transform transform;
        public GameObject(string name = "") { }
        public void AddComponent<T>() where T : MonoBehaviour, new() => Behaviours.Add(new T());
        public T GetComponent<T>() where T : new() => new();

        public static GameObject CreatePrimitive(PrimitiveType type)
        {
            var created = new GameObject();
            created.transform = new Transform { gameObject = created };
            All.Add(created);
            return created;
        }
    }

    /// <summary>It looks straight down, and the mouse's position is relative to it.</summary>
    public class Camera
    {
        public static readonly Camera main = new();
        public Transform transform = new();
        public Ray ScreenPointToRay(Vector3 point) => new() { origin = transform.position + point, direction = new(0, -1, 0) };
    }

    public static class Input
    {
        public static Vector3 mousePosition;
        public static bool IsClicking;
        public static KeyCode HeldKey;
        public static bool GetKey(KeyCode key) => key == HeldKey;
        public static bool GetMouseButtonDown(int button) => IsClicking && button == 1;
    }
}
