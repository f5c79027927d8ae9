// A team of up to one block a multiprocessor, all running at once (a cooperative launch).
//
// A value travels through global memory as two 64-bit words, each holding half of its bits and the
// number of the round. A word is written atomically, so a reader that sees the round in both has
// the value: one trip to L2, where a barrier followed by a read would take three.
#pragma once

#include "block.cuh"

class Grid {
 public:
  __device__ explicit Grid(const Arguments& args)
      : block(args), mailbox(*args.mailbox), round(mailbox.round) {}

  template <int N>
  __device__ void sum(double (&terms)[N]) {
    block.sum(terms);
    ++round;
#pragma unroll
    for (int k = 0; k < N; ++k)
      if (threadIdx.x == 0) post(k * gridDim.x + blockIdx.x, terms[k]);
    collect(terms, gridDim.x, threadIdx.x < gridDim.x ? N * gridDim.x : 0);
    block.sum(terms);
  }

  template <int Each, int N, class Value>
  __device__ void all_gather(Value value, double (&received)[N]) {
    ++round;
    for (int i = threadIdx.x; i < Each; i += threads) post(blockIdx.x * Each + i, value(i));
    collect(received, threads, Each * gridDim.x);
  }

  __device__ void sync() {
    __syncthreads();
    if (threadIdx.x == 0) {
      Word seen;
      asm volatile("atom.add.release.gpu.u64 %0, [%1], 1;" : "=l"(seen) : "l"(&mailbox.arrivals) : "memory");
      const Word everyone = (seen / gridDim.x + 1) * gridDim.x;
      do asm volatile("ld.acquire.gpu.u64 %0, [%1];" : "=l"(seen) : "l"(&mailbox.arrivals) : "memory");
      while (seen < everyone);
    }
    __syncthreads();
  }

  // The next launch carries on counting, so it cannot mistake this one's values for its own.
  __device__ void finish() {
    if (blockIdx.x == 0 && threadIdx.x == 0) mailbox.round = round;
  }

 private:
  using Word = unsigned long long;

  // Every round involves every block, so none gets two rounds ahead.
  __device__ ulonglong2* slot(int index) const { return &mailbox.slots[round % 2][index]; }
  __device__ Word stamp(unsigned half) const { return Word(round) << 32 | half; }

  __device__ void post(int index, double value) const {
    asm volatile("st.relaxed.gpu.global.v2.u64 [%0], {%1, %2};"
                 ::"l"(slot(index)), "l"(stamp(__double2hiint(value))), "l"(stamp(__double2loint(value)))
                 : "memory");
  }

  // Waits for slots threadIdx.x, threadIdx.x + stride, …; those from `end` on read as zero.
  template <int N>
  __device__ void collect(double (&values)[N], int stride, int end) const {
    for (bool complete = false; !complete;) {
      complete = true;
#pragma unroll
      for (int k = 0; k < N; ++k) {
        const int index = threadIdx.x + k * stride;
        Word high = stamp(0), low = stamp(0);
        if (index < end)
          asm volatile("ld.relaxed.gpu.global.v2.u64 {%0, %1}, [%2];"
                       : "=l"(high), "=l"(low) : "l"(slot(index)) : "memory");
        values[k] = __hiloint2double(high, low);
        complete &= (high >> 32 == round) & (low >> 32 == round);
      }
    }
    __syncwarp();
  }

  Block block;
  Mailbox& mailbox;
  unsigned round;
};
