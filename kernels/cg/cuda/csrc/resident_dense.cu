// A dense matrix that fits on the chip. A block keeps a few rows in registers and shared memory, and
// every block keeps all of the vectors and updates them alike. So dot products stay inside a block,
// and the team meets only once an iteration, to gather the product.
#include "cg.cuh"
#include "team.cuh"

class ResidentDense {
  static constexpr int rows = ROWS;                    // of the matrix, for each block
  static constexpr int register_rows = REGISTER_ROWS;  // the others are in shared memory
  static constexpr int columns = COLUMNS;              // for each thread
  static constexpr int batch = rows < 16 ? rows : 16;
  using Vector = double[columns];

 public:
  Vector x, r, p, q, b, scale;

  // Zeros pad the system to the team's shape, so the solve needs no bounds checks.
  __device__ explicit ResidentDense(const Arguments& args) : args(args), team(args), block(args) {
    each([&](int i) {
      const bool inside = column(i) < args.n;
      b[i] = inside ? args.b[column(i)] : 0;
      scale[i] = inside && jacobi ? args.scale[column(i)] : 0;
#pragma unroll
      for (int row = 0; row < rows; ++row) {
        const int at = blockIdx.x * rows + row;
        entry(row, i) = inside && at < args.n ? __ldg(args.values + at * args.n + column(i)) : 0;
      }
    });
  }

  template <class Visit>
  __device__ void each(Visit visit) {
#pragma unroll
    for (int i = 0; i < columns; ++i) visit(i);
  }

  template <int N>
  __device__ void sum(double (&terms)[N]) { block.sum(terms); }

  __device__ void multiply(const Vector& v, Vector& out) {
    __shared__ double subtotals[warps][rows];
#pragma unroll
    for (int first = 0; first < rows; first += batch) {
      double products[batch] = {};
#pragma unroll
      for (int row = 0; row < batch; ++row)
        each([&](int i) { products[row] += entry(first + row, i) * v[i]; });
      const double subtotal = fold(products);
      if (lane() % (32 / batch) == 0) subtotals[warp()][first + lane() / (32 / batch)] = subtotal;
    }
    __syncthreads();
    team.all_gather<rows>([&](int row) { return tree_sum<warps, rows>(&subtotals[0][row]); }, out);
  }

  __device__ void finish() {
    each([&](int i) {
      if (blockIdx.x == 0 && column(i) < args.n) args.x[column(i)] = x[i];
    });
    team.finish();
  }

 private:
  __device__ static int column(int i) { return threadIdx.x + i * threads; }

  __device__ double& entry(int row, int i) {
    if (row < register_rows) return held[row][i];
    return on_chip[(row - register_rows) * columns * threads + column(i)];
  }

  const Arguments& args;
  Team team;
  Block block;
  Vector held[register_rows];
};

extern "C" __global__ void TEAM_SHAPE solve(const __grid_constant__ Arguments args) {
  run<ResidentDense>(args);
}
