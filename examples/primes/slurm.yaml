# Replaces the example's cluster with the Slurm that `sbatch` reaches from here.
# For a remote one, add `ssh: login.example.edu`; for a partition or account, `defaults: { partition: short }`.
clusters:
  compute:
    scheduler: slurm
