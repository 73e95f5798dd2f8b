#!/bin/bash
# Runs `halotile batch` with these arguments, as one shard for each task of a job array.
#   sbatch array.sbatch denoise scenes/ --to clean/
#SBATCH --array=1-8 --cpus-per-task=16 --mem-per-cpu=2G
#SBATCH --requeue --open-mode=append
set -eu
memory=$((${SLURM_MEM_PER_CPU:?give sbatch --mem-per-cpu} * SLURM_CPUS_PER_TASK / 2))M

exec halotile batch "$@" --shard "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT" \
  --threads "$SLURM_CPUS_PER_TASK" --memory "$memory"
