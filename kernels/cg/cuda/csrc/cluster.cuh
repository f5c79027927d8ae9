// A team of one Hopper cluster. Blocks write into each other's shared memory, and each write counts
// itself on the receiver's transaction barrier, so an exchange needs no fence and no round trip.
#pragma once

#include "block.cuh"

class Cluster {
 public:
  static constexpr int blocks = CLUSTER_BLOCKS;

  __device__ explicit Cluster(const Arguments& args) : block(args) {
    __shared__ unsigned long long storage[depth];
    barriers = address(storage);
    if (threadIdx.x < depth)
      asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(address(storage + threadIdx.x)) : "memory");
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
  }

  template <int N>
  __device__ void sum(double (&terms)[N]) {
    __shared__ double inboxes[depth][N][blocks];
    auto& inbox = inboxes[round % depth];
    block.sum(terms);
#pragma unroll
    for (int k = 0; k < N; ++k)
      if (threadIdx.x < blocks) send(threadIdx.x, &inbox[k][blockIdx.x], terms[k]);
    receive(N * blocks);
#pragma unroll
    for (int k = 0; k < N; ++k) terms[k] = tree_sum<blocks>(inbox[k]);
  }

  template <int Each, int N, class Value>
  __device__ void all_gather(Value value, double (&received)[N]) {
    __shared__ double inboxes[depth][Each * blocks];
    double* inbox = inboxes[round % depth];
    for (int i = threadIdx.x; i < Each * blocks; i += threads)
      send(i / Each, inbox + blockIdx.x * Each + i % Each, value(i % Each));
    receive(Each * blocks);
    block.all_gather<Each * blocks>([&](int i) { return inbox[i]; }, received);
  }

  template <int Lanes, int N>
  __device__ void share(const double (&part)[N], double* window, int halo) {
    constexpr int span = N * threads / Lanes;
    const int rank = blockIdx.x;
#pragma unroll
    for (int k = 0; k < N; ++k) {
      if (threadIdx.x % Lanes) break;
      const int i = (threadIdx.x + k * threads) / Lanes;
#pragma unroll 1
      for (int to = rank + 1, at = i - span; at >= -halo && to < blocks; ++to, at -= span)
        send(to, window + at, part[k]);
#pragma unroll 1
      for (int to = rank - 1, at = i + span; at < span + halo && to >= 0; --to, at += span)
        send(to, window + at, part[k]);
    }
    block.share<Lanes>(part, window, halo);
    receive(min(halo, rank * span) + min(halo, (blocks - 1 - rank) * span));
  }

  __device__ void finish() {}

 private:
  // Of two rounds in a row at least one involves every block, so none gets three rounds ahead.
  static constexpr unsigned depth = 4;

  __device__ static unsigned address(const void* shared) { return __cvta_generic_to_shared(shared); }
  __device__ unsigned barrier() const { return barriers + round % depth * sizeof(long long); }

  // Writes to the place that `local` has in another block.
  __device__ void send(int to, double* local, double value) const {
    asm volatile(
        "{ .reg .b32 place, barrier;\n"
        "  mapa.shared::cluster.u32 place, %0, %2;\n"
        "  mapa.shared::cluster.u32 barrier, %1, %2;\n"
        "  st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.f64 [place], %3, [barrier]; }"
        ::"r"(address(local)), "r"(barrier()), "r"(to), "d"(value) : "memory");
  }

  // Ends the round, once `count` values have come in.
  __device__ void receive(int count) {
    if (threadIdx.x == 0)
      asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
                   ::"r"(barrier()), "r"(count * int(sizeof(double))) : "memory");
    for (int done = 0; !done;)
      asm volatile(
          "{ .reg .pred done;\n"
          "  mbarrier.try_wait.parity.acquire.cluster.shared::cta.b64 done, [%1], %2;\n"
          "  selp.b32 %0, 1, 0, done; }"
          : "=r"(done) : "r"(barrier()), "r"(round / depth % 2) : "memory");
    ++round;
  }

  Block block;
  unsigned barriers, round = 0;
};
