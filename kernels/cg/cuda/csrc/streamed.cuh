// A system of any size, whose matrix is read from memory for each product. A block owns a run of
// rows. Other blocks read its part of p, so that is in global memory; x, r and q are in shared
// memory when they fit. The scratch area holds p, r, q and then whatever the matrix needs.
#pragma once

#include "cg.cuh"
#include "team.cuh"

struct Rows {
  int first, count;
};

template <class Matrix>
class Streamed {
  static constexpr bool vectors_on_chip = VECTORS_ON_CHIP;

 public:
  double *x, *r, *p, *q;
  const double *b, *scale;

  __device__ explicit Streamed(const Arguments& args) : args(args), team(args) {
    const size_t n = args.n;
    rows.first = min(blockIdx.x * args.block_rows, args.n);
    rows.count = min(args.block_rows, args.n - rows.first);
    b = args.b + rows.first;
    scale = args.scale + rows.first;
    p = args.scratch + rows.first;
    x = vectors_on_chip ? on_chip : args.x + rows.first;
    r = vectors_on_chip ? x + args.block_rows : p + n;
    q = vectors_on_chip ? r + args.block_rows : r + n;
  }

  template <class Visit>
  __device__ void each(Visit visit) {
#pragma unroll 4
    for (int i = threadIdx.x; i < rows.count; i += threads) visit(i);
  }

  template <int N>
  __device__ void sum(double (&terms)[N]) { team.sum(terms); }

  // `v` is x or p.
  __device__ void multiply(double* const& v, double* out) {
    const bool is_x = &v == &x;
    if (is_x) store_x();
    team.sync();
    matrix.multiply(args, team, rows, is_x ? args.x : args.scratch, out);
  }

  // The last product was A x, which stored x.
  __device__ void finish() { team.finish(); }

 private:
  __device__ void store_x() {
    if (vectors_on_chip) each([&](int i) { args.x[rows.first + i] = x[i]; });
  }

  const Arguments& args;
  Team team;
  Matrix matrix;
  Rows rows;
};
