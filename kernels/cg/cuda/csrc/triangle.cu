// A large dense matrix, of which only the lower triangle is read, in place. Each square tile is used
// twice, as itself and transposed. Tiles leave subtotals in the scratch area and a row's owner adds
// them up: atomics would be as fast, but their order would change from run to run.
#include "streamed.cuh"

class Triangle {
  static constexpr int tile = TILE;
  static constexpr int columns = tile / 32;   // for each lane
  static constexpr int batch = 16 / columns;  // rows that a warp loads at once

 public:
  __device__ void multiply(const Arguments& args, Team& team, Rows rows, const double* v, double* out) {
    const size_t n = args.n;
    const int bands = (args.n + tile - 1) / tile;
    const int turns = (bands * (bands + 1) / 2 + gridDim.x - 1 - blockIdx.x) / gridDim.x;
    double* subtotals = args.scratch + 3 * n;  // [band][row]
    // Going back and forth starts each product on the tiles that are still in L2.
    backwards = !backwards;
    for (int turn = 0; turn < turns; ++turn) {
      const int index = blockIdx.x + (backwards ? turns - 1 - turn : turn) * gridDim.x;
      const int down = (sqrt(8.0 * index + 1) - 1) / 2;
      multiply_tile(args, down, index - down * (down + 1) / 2, v, subtotals);
    }
    team.sync();
    for (int i = threadIdx.x; i < rows.count; i += threads) {
      double total = 0;
#pragma unroll 16
      for (int band = 0; band < bands; ++band) total += subtotals[band * n + rows.first + i];
      out[i] = total;
    }
  }

 private:
  __device__ static void multiply_tile(const Arguments& args, int down, int across, const double* v,
                                       double* subtotals) {
    __shared__ double row_sums[tile], column_sums[warps][tile];
    const int top = down * tile, left = across * tile;
    // Most tiles lie wholly inside the triangle, and skip the test of each entry.
    const bool inside = across < down && top + tile <= args.n;
    if (inside) sum_tile<false>(args, top, left, v, row_sums, column_sums[warp()]);
    else sum_tile<true>(args, top, left, v, row_sums, column_sums[warp()]);
    __syncthreads();
    if (const int i = threadIdx.x; i < tile) {
      const double transposed = tree_sum<warps, tile>(&column_sums[0][i]);
      const size_t n = args.n;
      if (across < down) subtotals[down * n + left + i] = transposed;
      if (top + i < n) subtotals[across * n + top + i] = row_sums[i] + (across < down ? 0 : transposed);
    }
    __syncthreads();
  }

  // One warp's share of the rows of a tile.
  template <bool AtEdge>
  __device__ static void sum_tile(const Arguments& args, int top, int left, const double* v, double* row_sums,
                                  double* column_sums) {
    const auto element = [&](int i) { return AtEdge && i >= args.n ? 0 : v[i]; };
    double v_across[columns], transposed[columns] = {};
#pragma unroll
    for (int c = 0; c < columns; ++c) v_across[c] = element(left + lane() + 32 * c);
#pragma unroll 1
    for (int first = warp() * batch; first < tile; first += warps * batch) {
      double entries[batch][columns], products[batch] = {};
#pragma unroll
      for (int k = 0; k < batch; ++k)
#pragma unroll
        for (int c = 0; c < columns; ++c)
          entries[k][c] = entry<AtEdge>(args, top + first + k, left + lane(), 32 * c);
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        const double v_down = element(top + first + k);
#pragma unroll
        for (int c = 0; c < columns; ++c) {
          products[k] += entries[k][c] * v_across[c];
          transposed[c] += entries[k][c] * v_down;
        }
      }
      const double product = fold(products);
      if (lane() % (32 / batch) == 0) row_sums[first + lane() / (32 / batch)] = product;
    }
#pragma unroll
    for (int c = 0; c < columns; ++c) column_sums[lane() + 32 * c] = transposed[c];
  }

  // The diagonal is halved because it too is used twice.
  template <bool AtEdge>
  __device__ static double entry(const Arguments& args, int row, int left, int step) {
    const int column = left + step;
    const double* start = args.values + size_t(row) * args.n + left;
    const double value = !AtEdge || (column <= row && row < args.n) ? load(start + step) : 0;
    return AtEdge && column == row ? value / 2 : value;
  }

  // Large tiles mean a matrix far larger than L2, which should not push the subtotals out of it.
  __device__ static double load(const double* entry) { return tile > 128 ? __ldcs(entry) : __ldg(entry); }

  bool backwards = false;
};

extern "C" __global__ void TEAM_SHAPE solve(const __grid_constant__ Arguments args) {
  run<Streamed<Triangle>>(args);
}
