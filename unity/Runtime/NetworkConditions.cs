using System.Runtime.InteropServices;

namespace Mecs
{
    /// <summary>
    /// How a simulated network treats datagrams, in each direction alike. The default is a perfect one.
    /// A time is from 0 to 60 seconds, and a share from 0 to 1.
    /// </summary>
    [System.Serializable, StructLayout(LayoutKind.Sequential)]
    public struct NetworkConditions
    {
        /// <summary>The delay one way. A round trip takes twice this.</summary>
        public double LatencySeconds;
        /// <summary>A further delay, from zero to this, for each datagram on its own.</summary>
        public double JitterSeconds;
        /// <summary>The share of datagrams lost.</summary>
        public double Loss;
        /// <summary>Groups the losses into runs of this mean length, without changing their share.</summary>
        public double BurstLength;
        /// <summary>The share of datagrams that arrive twice.</summary>
        public double Duplication;
        /// <summary>The share of datagrams held back, so that later ones overtake them.</summary>
        public double Reordering;
        /// <summary>For how long those are held back.</summary>
        public double ReorderingDelaySeconds;
        /// <summary>The bottleneck drops a datagram that would wait longer than this for its turn.</summary>
        public double QueueSeconds;
        /// <summary>The bottleneck's rate, or 0 for none.</summary>
        public uint BytesPerSecond;
        /// <summary>Decides which datagrams are unlucky. Only a client's first counts.</summary>
        public uint Seed;
    }
}
