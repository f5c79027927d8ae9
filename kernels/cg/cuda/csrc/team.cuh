// The blocks that solve one system together. block.cuh describes what a team can do.
#pragma once

#include "block.cuh"
#include "grid.cuh"

#ifdef CLUSTER_BLOCKS
#include "cluster.cuh"
#define TEAM_SHAPE __launch_bounds__(THREADS, 1) __cluster_dims__(CLUSTER_BLOCKS, 1, 1)
#else
#define TEAM_SHAPE __launch_bounds__(THREADS, 1)
#endif

using Team = TEAM;

// Sized by the launch.
extern __shared__ double on_chip[];
