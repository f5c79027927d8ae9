// What the host passes to a kernel and reads back. arguments.py mirrors these layouts.
#pragma once

constexpr int max_diagonals = 16;
constexpr int mailbox_slots = 4096;

enum class Status { converged, max_iterations, non_positive_curvature, non_finite, running };

struct Report {
  double residual_norm;
  Status status;
  int iterations, matvecs, restarts;
};

// The pattern of a CSR matrix, from which its storage is chosen.
struct Survey {
  int widest_row, bandwidth;
  int offsets[max_diagonals];  // of the diagonals above the main one, unordered; 0 ends the list
};

// Where the blocks of a grid meet. Zeroed once, then reused by every launch.
struct Mailbox {
  unsigned long long arrivals;
  unsigned round;
  alignas(128) ulonglong2 slots[2][mailbox_slots];
};

struct Arguments {
  const double* values;  // dense rows, CSR entries or diagonals
  const long long* row_starts;
  const int* columns;
  const int* long_rows;  // null, or a count and then the rows with more than long_row entries
  const int *order, *position;  // null, or the given row at each new place, and the inverse of that
  const double* b;
  const double* scale;  // 1 / diagonal, with Jacobi
  double* x;
  double* scratch;
  Mailbox* mailbox;
  Report* report;
  double rtol, atol;
  int n, maxiter, refresh;
  int block_rows, halo, long_row;
  int offsets[max_diagonals];
};

static_assert(sizeof(Arguments) == ARGUMENTS_BYTES && sizeof(Mailbox) == MAILBOX_BYTES,
              "arguments.py and arguments.cuh disagree");
