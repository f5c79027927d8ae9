// Any other sparse matrix, read as CSR. A few lanes share each row. A row far longer than the rest
// would keep the whole grid waiting for those lanes, so its entire block takes it instead.
#include "streamed.cuh"

struct Csr {
  static constexpr int lanes = LANES;

  __device__ void multiply(const Arguments& args, Team&, Rows rows, const double* v, double* out) const {
    for (int first = 0; first < rows.count; first += threads / lanes) {
      const int i = first + threadIdx.x / lanes, row = rows.first + i;
      const bool mine = i < rows.count && args.row_starts[row + 1] - args.row_starts[row] <= args.long_row;
      const double total = lane_sum<lanes>(mine ? share_of_row<lanes>(args, row, v) : 0);
      if (mine && threadIdx.x % lanes == 0) out[i] = total;
    }
    for (int k = args.long_rows ? args.long_rows[0] : 0; k > 0; --k) {
      const int row = args.long_rows[k], i = row - rows.first;
      if (i < 0 || i >= rows.count) continue;
      double total[1] = {share_of_row<threads>(args, row, v)};
      __syncthreads();  // this Block and the team's use the same buffers
      Block(args).sum(total);
      if (threadIdx.x == 0) out[i] = total[0];
    }
    __syncthreads();
  }

  template <int Sharers>
  __device__ static double share_of_row(const Arguments& args, int row, const double* v) {
    const long long start = args.row_starts[row];
    const int length = args.row_starts[row + 1] - start;
    double total = 0;
#pragma unroll 4
    for (int k = threadIdx.x % Sharers; k < length; k += Sharers)
      total += __ldg(args.values + start + k) * v[__ldg(args.columns + start + k)];
    return total;
  }
};

extern "C" __global__ void TEAM_SHAPE solve(const __grid_constant__ Arguments args) {
  run<Streamed<Csr>>(args);
}
