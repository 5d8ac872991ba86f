# One task for each row of a sample sheet, through two steps, and then a summary.
#   muster run workflow.yaml [-i min_length=30] [--clusters my-clusters.yaml]
name: sample-sheet
inputs:
  min_length: { default: 20, type: integer, description: Shorter reads are dropped }
files: [reads/]

jobs:
  filter:
    sweep: samples.csv # its columns become $sample_id, $reads and $condition
    dir: samples/${{ sweep.sample_id }}
    resources: { memory: 200M, time: 5m }
    retry: { attempts: 3, memory: 1G } # a task that runs out of memory gets more
    run: |
      paste - - - - <"$MUSTER_WORKDIR/$reads" |
        awk -F '\t' -v OFS='\n' -v least="$min_length" 'length($2) >= least { print $1, $2, $3, $4 }' >kept.fastq
    outputs: [kept.fastq]

  measure:
    each: filter # a sample goes on as soon as it is filtered, without waiting for the others
    dir: samples/${{ sweep.sample_id }}
    resources: { time: 5m }
    run: |
      figures=$(awk 'NR % 4 == 2 { reads++; bases += length; gc += gsub(/[GC]/, "") }
        END { printf "%d\t%.1f", reads, bases ? 100 * gc / bases : 0 }' kept.fastq)
      printf '%s\t%s\t%s\n' "$sample_id" "$condition" "$figures" >figures.tsv
    outputs: [figures.tsv]

  summary:
    needs: [measure]
    resources: { time: 5m }
    run: printf 'sample\tcondition\treads\tgc_percent\n' | cat - samples/*/figures.tsv | tee summary.tsv
    outputs: [summary.tsv]
