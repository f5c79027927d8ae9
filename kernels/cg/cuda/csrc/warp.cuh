// Sums inside a warp. Every order is fixed, so a solve repeats bit for bit.
#pragma once

constexpr unsigned all_lanes = 0xffffffff;

__device__ inline int lane() { return threadIdx.x % 32; }
__device__ inline int warp() { return threadIdx.x / 32; }

// The total over each aligned group of `Lanes` lanes, in every lane of the group.
template <int Lanes>
__device__ double lane_sum(double value) {
#pragma unroll
  for (int distance = Lanes / 2; distance > 0; distance /= 2)
    value += __shfl_xor_sync(all_lanes, value, distance);
  return value;
}

#if HOPPER
// A lane's two entries of the 8×8 product of an 8×4 and a 4×8 matrix, each spread over the warp.
__device__ inline double2 tensor_product(double left, double right) {
  double2 product;
  asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%4, %4};"
               : "=d"(product.x), "=d"(product.y)
               : "d"(left), "d"(right), "d"(0.0));
  return product;
}

// Two products with a matrix of ones, in full float64, take less time than five dependent shuffles.
__device__ inline double warp_sum(double value) {
  const double2 fours = tensor_product(1.0, value);
  return tensor_product(fours.x + fours.y, 1.0).x;
}
#else
__device__ inline double warp_sum(double value) { return lane_sum<32>(value); }
#endif

// Sums N values over the warp with about N shuffles instead of 5 N: at each step a lane hands half
// of its values to a partner. The total of values[k] ends in the k-th group of 32 / N lanes.
template <int N, int Lanes = 32>
__device__ double fold(const double (&values)[N]) {
  if constexpr (N == 1) {
    return lane_sum<Lanes>(values[0]);
  } else {
    const bool upper = lane() & (Lanes / 2);
    double kept[N / 2];
#pragma unroll
    for (int k = 0; k < N / 2; ++k) {
      const double low = values[k], high = values[k + N / 2];
      kept[k] = (upper ? high : low) + __shfl_xor_sync(all_lanes, upper ? low : high, Lanes / 2);
    }
    return fold<N / 2, Lanes / 2>(kept);
  }
}

// One thread's pairwise sum of N values that lie `Stride` apart.
template <int N, int Stride = 1>
__device__ double tree_sum(const double* values) {
  if constexpr (N == 1) return *values;
  else return tree_sum<N / 2, Stride>(values) + tree_sum<N - N / 2, Stride>(values + N / 2 * Stride);
}
