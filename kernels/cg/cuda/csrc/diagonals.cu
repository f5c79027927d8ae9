// A sparse matrix whose entries lie on a few diagonals. Only the main one and those above it are
// stored, with no indices: values[d·n + i] is A[i][i + offsets[d]], and offsets[0] is 0.
#include "streamed.cuh"

struct Diagonals {
  static constexpr int count = DIAGONALS;

  __device__ void multiply(const Arguments& args, Team&, Rows rows, const double* v, double* out) const {
    const size_t n = args.n;
#pragma unroll 2
    for (int i = threadIdx.x; i < rows.count; i += threads) {
      const int row = rows.first + i;
      double total = __ldg(args.values + row) * v[row];
#pragma unroll
      for (int d = 1; d < count; ++d) {
        // Clamping instead of branching lets all of a row's loads be in flight together.
        const int before = max(row - args.offsets[d], 0), after = min(row + args.offsets[d], args.n - 1);
        const double* diagonal = args.values + d * n;
        const double below = __ldg(diagonal + before);
        total += (row >= args.offsets[d] ? below : 0) * v[before];
        total += __ldg(diagonal + row) * v[after];
      }
      out[i] = total;
    }
  }
};

extern "C" __global__ void TEAM_SHAPE solve(const __grid_constant__ Arguments args) {
  run<Streamed<Diagonals>>(args);
}
