# Dagster's settings. `kernelhouse run` and `kernelhouse ui` copy this file to
# $KERNELHOUSE_HOME/dagster once; edit that copy to change an existing home.
telemetry:
  enabled: false

nux:
  enabled: false

# Runs wait for kernelhouse's own lock, which the OS frees when a run is killed. A slot in
# Dagster's queue would outlive it.
run_coordinator:
  module: dagster.core.run_coordinator
  class: DefaultRunCoordinator

# Capturing a step's output would take the terminal away from the progress bars.
compute_logs:
  module: dagster.core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager

python_logs:
  managed_python_loggers: [kernelhouse]
  python_log_level: INFO

freshness:
  enabled: true
