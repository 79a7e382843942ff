# One SLURM array task for each run. The limits are those of one run.
defaults:
  - submitit_slurm

partition: null # The cluster's default.
account: null
timeout_min: 60
cpus_per_task: 1
mem_gb: 4
array_parallelism: 64 # Tasks at a time; each one writes to the tracking server.
stderr_to_stdout: true
