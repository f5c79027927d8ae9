// The policy of kernels/cg/policy.py, written once for every storage. Each thread runs the whole loop
// on the elements it owns. Sums give every thread the same bits, so all take the same branches.
//
// A System has the vectors x, r, p, q, b and scale, and
//   each(f)           calls f(i) for each element of this thread;
//   sum(terms)        replaces each term by its total over all elements;
//   multiply(v, out)  sets out = A v. A sum must come between two products;
//   finish()          stores x.
#pragma once

#include "arguments.cuh"

constexpr bool jacobi = JACOBI;
constexpr double smallest_normal = 2.2250738585072014e-308;

__device__ inline bool can_divide_by(double value) { return value >= smallest_normal && isfinite(value); }

__device__ inline Status curvature_breakdown(double curvature) {
  return curvature < 0 && isfinite(curvature) ? Status::non_positive_curvature : Status::non_finite;
}

template <class System>
class ConjugateGradient {
 public:
  __device__ ConjugateGradient(System& system, const Arguments& args) : s(system), args(args) {
    s.each([&](int i) { s.x[i] = 0; });
    tolerance = fmax(args.atol, args.rtol * sqrt(dot(s.b, s.b)));
  }

  __device__ Report standard() {
    while (checkpoint(), running()) {
      restarts += iterations > 0;
      s.each([&](int i) { s.p[i] = precondition(i, s.r[i]); });
      update_until(min((iterations / args.refresh + 1) * args.refresh, args.maxiter));
    }
    return report();
  }

  // The residual is recomputed in every iteration, and the direction never restarts.
  __device__ Report explicit_residual() {
    checkpoint();
    s.each([&](int i) { s.p[i] = s.r[i]; });
    while (running()) {
      const double curvature = measure_curvature();
      const double alpha = step_length(dot(s.r, s.p), curvature);
      if (running()) {
        s.each([&](int i) { s.x[i] += alpha * s.p[i]; });
        ++iterations;
      }
      checkpoint();
      const double beta = -dot(s.r, s.q) / curvature;
      s.each([&](int i) { s.p[i] = s.r[i] + beta * s.p[i]; });
    }
    return report();
  }

 private:
  // Updates until the true residual is due: at `last`, on apparent convergence, or after a breakdown.
  __device__ void update_until(int last) {
    for (;;) {
      const double previous_rho = rho;
      const double alpha = step_length(rho, measure_curvature());
      if (!running()) return;
      set_residual([&](int i) {
        s.x[i] += alpha * s.p[i];
        return s.r[i] - alpha * s.q[i];
      });
      ++iterations;
      if (small_enough() || iterations == last) return;
      const double beta = rho / previous_rho;
      if (!can_divide_by(r_squared) || !can_divide_by(rho)) return stop(Status::non_finite);
      s.each([&](int i) { s.p[i] = precondition(i, s.r[i]) + beta * s.p[i]; });
    }
  }

  __device__ double measure_curvature() {
    s.multiply(s.p, s.q);
    ++matvecs;
    return dot(s.p, s.q);
  }

  __device__ double step_length(double descent, double curvature) {
    const double alpha = descent / curvature;
    if (!can_divide_by(curvature) || !isfinite(alpha)) stop(curvature_breakdown(curvature));
    return alpha;
  }

  // Recomputes the true residual, and judges it unless the solve has already broken down.
  __device__ void checkpoint() {
    s.multiply(s.x, s.r);
    ++matvecs;
    set_residual([&](int i) { return s.b[i] - s.r[i]; });
    if (!running()) return;
    if (isfinite(r_squared) && small_enough()) return stop(Status::converged);
    if (!can_divide_by(r_squared)) return stop(Status::non_finite);
    if (iterations >= args.maxiter) return stop(Status::max_iterations);
    if (!can_divide_by(rho)) return stop(Status::non_finite);
  }

  // One pass writes r and gathers both r·r and r·z.
  template <class Element>
  __device__ void set_residual(Element element) {
    double terms[jacobi ? 2 : 1] = {};
    s.each([&](int i) {
      const double r = s.r[i] = element(i);
      terms[0] += r * r;
      if constexpr (jacobi) terms[1] += r * precondition(i, r);
    });
    s.sum(terms);
    r_squared = terms[0];
    rho = terms[jacobi ? 1 : 0];
  }

  // The first test keeps the slow square root out of all but the last few iterations.
  __device__ bool small_enough() const {
    return r_squared <= 2 * tolerance * tolerance && sqrt(r_squared) <= tolerance;
  }

  template <class U, class V>
  __device__ double dot(const U& u, const V& v) {
    double terms[1] = {};
    s.each([&](int i) { terms[0] += u[i] * v[i]; });
    s.sum(terms);
    return terms[0];
  }

  __device__ double precondition(int i, double r) const { return jacobi ? s.scale[i] * r : r; }
  __device__ void stop(Status reason) { status = reason; }
  __device__ bool running() const { return status == Status::running; }
  __device__ Report report() const { return {sqrt(r_squared), status, iterations, matvecs, restarts}; }

  System& s;
  const Arguments& args;
  double tolerance, r_squared, rho;
  Status status = Status::running;
  int iterations = 0, matvecs = 0, restarts = 0;
};

template <class System>
__device__ void run(const Arguments& args) {
  System system(args);
  ConjugateGradient<System> cg(system, args);
  const Report report = EXPLICIT ? cg.explicit_residual() : cg.standard();
  system.finish();
  if (blockIdx.x == 0 && threadIdx.x == 0) *args.report = report;
}
