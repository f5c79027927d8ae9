// What comes before a solve: surveying a CSR matrix, converting it, and inverting the diagonal.
// Each kernel gives whole rows to threads and writes to `out`.
#include "arguments.cuh"

template <class Visit>
__device__ void each_row(const Arguments& args, Visit visit) {
  for (int row = blockIdx.x * blockDim.x + threadIdx.x; row < args.n; row += gridDim.x * blockDim.x)
    visit(row);
}

// False if the list is full, which tells the host that there are too many diagonals.
__device__ inline bool note_offset(Survey& survey, int offset) {
  for (int& slot : survey.offsets) {
    const int found = atomicCAS(&slot, 0, offset);
    if (found == 0 || found == offset) return true;
  }
  return false;
}

// Each block surveys its rows in shared memory first, which keeps the global atomics few.
extern "C" __global__ void survey(const __grid_constant__ Arguments args, Survey* out) {
  __shared__ Survey local;
  if (threadIdx.x == 0) local = {};
  __syncthreads();
  int widest_row = 0, bandwidth = 0;
  bool room = true;
  each_row(args, [&](int row) {
    const long long start = args.row_starts[row], end = args.row_starts[row + 1];
    widest_row = max(widest_row, int(end - start));
    for (long long k = start; k < end; ++k) {
      const int offset = args.columns[k] - row;
      bandwidth = max(bandwidth, abs(offset));
      if (offset > 0 && room) room = note_offset(local, offset);
    }
  });
  atomicMax(&local.widest_row, widest_row);
  atomicMax(&local.bandwidth, bandwidth);
  __syncthreads();
  if (threadIdx.x < max_diagonals && local.offsets[threadIdx.x])
    note_offset(*out, local.offsets[threadIdx.x]);
  if (threadIdx.x == 0) {
    atomicMax(&out->widest_row, local.widest_row);
    atomicMax(&out->bandwidth, local.bandwidth);
  }
}

// `out` starts as zeros; diagonals.cu describes its layout.
extern "C" __global__ void store_diagonals(const __grid_constant__ Arguments args, double* out) {
  each_row(args, [&](int row) {
    for (long long k = args.row_starts[row]; k < args.row_starts[row + 1]; ++k) {
      const int offset = args.columns[k] - row;
      if (offset < 0) continue;
      size_t d = 0;
      while (args.offsets[d] != offset) ++d;
      out[d * args.n + row] += args.values[k];
    }
  });
}

// `out` starts as zeros. The order of the list varies, but no sum depends on it.
extern "C" __global__ void list_long_rows(const __grid_constant__ Arguments args, int* out) {
  each_row(args, [&](int row) {
    if (args.row_starts[row + 1] - args.row_starts[row] > args.long_row) out[1 + atomicAdd(out, 1)] = row;
  });
}

extern "C" __global__ void invert_diagonal(const __grid_constant__ Arguments args, double* out) {
  each_row(args, [&](int row) {
    double diagonal = 0;
    if (args.row_starts == nullptr) diagonal = args.values[size_t(row) * args.n + row];
    else
      for (long long k = args.row_starts[row]; k < args.row_starts[row + 1]; ++k)
        if (args.columns[k] == row) diagonal += args.values[k];
    out[row] = 1 / diagonal;
  });
}
