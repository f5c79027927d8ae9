// A team of one block, which meets in shared memory. The larger teams build on it.
#pragma once

#include "arguments.cuh"
#include "warp.cuh"

constexpr int threads = THREADS;
constexpr int warps = threads / 32;

class Block {
 public:
  __device__ explicit Block(const Arguments&) {}

  // Replaces each term by its total over the team.
  template <int N>
  __device__ void sum(double (&terms)[N]) {
    // Two buffers in turn, so that one barrier a sum is enough.
    __shared__ double subtotals[2][N][warps];
    turn ^= 1;
#pragma unroll
    for (int k = 0; k < N; ++k) {
      const double subtotal = warp_sum(terms[k]);
      if (lane() == 0) subtotals[turn][k][warp()] = subtotal;
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < N; ++k) {
      const double* row = subtotals[turn][k];
      terms[k] = warps <= 16 ? tree_sum<warps>(row) : warp_sum(lane() < warps ? row[lane()] : 0);
    }
  }

  // Each block gives value(0) … value(Each − 1). Of all these, in block order, a thread
  // receives numbers threadIdx.x, threadIdx.x + threads, …, and zeros past the end.
  template <int Each, int N, class Value>
  __device__ void all_gather(Value value, double (&received)[N]) {
#pragma unroll
    for (int k = 0; k < N; ++k) {
      const int i = threadIdx.x + k * threads;
      received[k] = i < Each ? value(i) : 0;
    }
  }

  // Writes a block's part of a vector to `window`, and with it the `halo` elements on either side.
  // The first of every `Lanes` threads holds elements.
  template <int Lanes, int N>
  __device__ void share(const double (&part)[N], double* window, int /* halo */) {
#pragma unroll
    for (int k = 0; k < N; ++k)
      if (threadIdx.x % Lanes == 0) window[(threadIdx.x + k * threads) / Lanes] = part[k];
    __syncthreads();
  }

  // Makes the team's writes to global memory visible to all of it.
  __device__ void sync() { __syncthreads(); }

  __device__ void finish() {}

 private:
  int turn = 0;
};
