// A CSR matrix that fits in the registers of a block or a cluster. A thread keeps its rows and its
// elements of every vector; only the vector being multiplied passes through shared memory.
// Long rows are dealt out to a few lanes each. The first holds the row's elements, and the rest zeros.
#include "cg.cuh"
#include "team.cuh"

class ResidentSparse {
  static constexpr int rows = ROWS;    // for each thread
  static constexpr int lanes = LANES;  // for each row
  static constexpr int width = WIDTH;  // entries of a row in one lane, at most
  // Wide rows vary in length, so a warp skips the batches of entries that none of its rows reaches.
  static constexpr int batch = width < 16 ? width : 8;
  static_assert(width % batch == 0);
  using Vector = double[rows];

 public:
  Vector x, r, p, q, b, scale;

  // Zeros pad short rows and the last block, so the solve needs no bounds checks.
  __device__ explicit ResidentSparse(const Arguments& args) : args(args), team(args) {
    each([&](int i) {
      const bool inside = row(i) < args.n;
      const int given = inside ? given_row(i) : 0;
      b[i] = inside && leads() ? args.b[given] : 0;
      scale[i] = inside && jacobi ? args.scale[given] : 0;
      const long long start = inside ? args.row_starts[given] : 0;
      const int length = inside ? args.row_starts[given + 1] - start : 0;
#pragma unroll
      for (int k = 0; k < width; ++k) {
        const int entry = k * lanes + threadIdx.x % lanes;
        values[i][k] = entry < length ? args.values[start + entry] : 0;
        places[i][k] = (entry < length ? position(args.columns[start + entry]) : row(i)) - first_row() + args.halo;
        if (k % batch == 0 && k > 0 && __any_sync(all_lanes, entry < length)) batches = max(batches, k / batch + 1);
      }
    });
  }

  template <class Visit>
  __device__ void each(Visit visit) {
#pragma unroll
    for (int i = 0; i < rows; ++i) visit(i);
  }

  template <int N>
  __device__ void sum(double (&terms)[N]) { team.sum(terms); }

  __device__ void multiply(const Vector& v, Vector& out) {
    team.share<lanes>(v, on_chip + args.halo, args.halo);
    each([&](int i) {
      double total = batch_product(i, 0);
#pragma unroll
      for (int k = 1; k < width / batch; ++k)
        if (k < batches) total += batch_product(i, k * batch);
      total = lane_sum<lanes>(total);
      out[i] = leads() ? total : 0;
    });
  }

  __device__ void finish() {
    each([&](int i) {
      if (row(i) < args.n && leads()) args.x[given_row(i)] = x[i];
    });
    team.finish();
  }

 private:
  __device__ double batch_product(int i, int first) const {
    double total = 0;
#pragma unroll
    for (int k = 0; k < batch; ++k) total += values[i][first + k] * on_chip[places[i][first + k]];
    return total;
  }

  __device__ static bool leads() { return threadIdx.x % lanes == 0; }
  __device__ static int first_row() { return blockIdx.x * (rows * threads / lanes); }
  __device__ static int row(int i) { return first_row() + (threadIdx.x + i * threads) / lanes; }
  __device__ int given_row(int i) const { return REORDERED ? args.order[row(i)] : row(i); }
  __device__ int position(int given) const { return REORDERED ? args.position[given] : given; }

  const Arguments& args;
  Team team;
  double values[rows][width];
  int places[rows][width];
  int batches = 1;
};

extern "C" __global__ void TEAM_SHAPE solve(const __grid_constant__ Arguments args) {
  run<ResidentSparse>(args);
}
