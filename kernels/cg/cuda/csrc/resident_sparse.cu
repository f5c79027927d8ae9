// A CSR matrix with short rows that fits in the registers of a block or a cluster. A thread keeps its
// rows and its elements of every vector; only the vector being multiplied passes through shared memory.
#include "cg.cuh"
#include "team.cuh"

class ResidentSparse {
  static constexpr int rows = ROWS;    // for each thread
  static constexpr int width = WIDTH;  // entries in a row, at most
  using Vector = double[rows];

 public:
  Vector x, r, p, q, b, scale;

  // Zeros pad short rows and the last block, so the solve needs no bounds checks.
  __device__ explicit ResidentSparse(const Arguments& args) : args(args), team(args) {
    each([&](int i) {
      const bool inside = row(i) < args.n;
      b[i] = inside ? args.b[row(i)] : 0;
      scale[i] = inside && jacobi ? args.scale[row(i)] : 0;
      const long long start = inside ? args.row_starts[row(i)] : 0;
      const int length = inside ? args.row_starts[row(i) + 1] - start : 0;
#pragma unroll
      for (int k = 0; k < width; ++k) {
        values[i][k] = k < length ? args.values[start + k] : 0;
        places[i][k] = (k < length ? args.columns[start + k] : row(i)) - first_row() + args.halo;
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
    team.share(v, on_chip + args.halo, args.halo);
    each([&](int i) {
      out[i] = 0;
#pragma unroll
      for (int k = 0; k < width; ++k) out[i] += values[i][k] * on_chip[places[i][k]];
    });
  }

  __device__ void finish() {
    each([&](int i) {
      if (row(i) < args.n) args.x[row(i)] = x[i];
    });
    team.finish();
  }

 private:
  __device__ static int first_row() { return blockIdx.x * rows * threads; }
  __device__ static int row(int i) { return first_row() + threadIdx.x + i * threads; }

  const Arguments& args;
  Team team;
  double values[rows][width];
  int places[rows][width];
};

extern "C" __global__ void TEAM_SHAPE solve(const __grid_constant__ Arguments args) {
  run<ResidentSparse>(args);
}
