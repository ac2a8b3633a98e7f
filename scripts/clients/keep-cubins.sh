#!/bin/bash
# Stands in for ptxas: runs $ASSEMBLER, and keeps a copy of its output in the folder $CUBINS.
"$ASSEMBLER" "$@" || exit
while (($# > 1)); do
  [[ $1 != -o ]] || cp "$2" "$(mktemp --tmpdir="$CUBINS" --suffix=.cubin)"
  shift
done
